# shellcheck shell=bash disable=SC2154
# The history on the results branch, and its copy in $history.
branch=refs/heads/results
remote=${REMOTE:-$(git remote get-url origin)}
# The checkout keeps no token, so that nothing that was measured could read one.
git=(git -c user.name=bench -c user.email=bench@invalid ${GH_TOKEN:+-c 'credential.helper=!gh auth git-credential'})
store() { "${git[@]}" -C "$history" "$@"; }

# Only a remote that answers and lacks the branch starts a new history.
fetch() {
	rm -rf "$history"
	local head
	head=$("${git[@]}" ls-remote -- "$remote" "$branch")
	git init --quiet --initial-branch=results "$history"
	if [[ -n $head ]]; then
		store fetch --quiet --depth=1 -- "$remote" "$branch"
		store reset --quiet --hard FETCH_HEAD
	fi
}
