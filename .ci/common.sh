# shellcheck shell=bash disable=SC2034
# What the scripts behind flows.mk share. They run at the top of the checkout.
set -euo pipefail
export TF_IN_AUTOMATION=1 TF_INPUT=0

fail() {
	echo "$*" >&2
	exit 2
}

# check VARIABLE PATTERN WANT ends the script if the variable's value does not match.
check() {
	[[ ${!1:-} =~ ^($2)$ ]] || fail "$1 must be $3, not \"${!1:-}\""
}

tools() { go run ./bench/internal/dev/tools "$@"; }
flows() { go run ./bench/internal/dev/flows "$@"; }

find_terraform() {
	local programs
	read -ra programs <<<"${TF:?}"
	tools -any "${programs[@]}"
}

absolute() {
	if [[ $1 == /* ]]; then echo "$1"; else echo "$PWD/$1"; fi
}

name='[A-Za-z0-9][A-Za-z0-9_.-]*'
names="$name(,$name)*"
specs=()
if [[ -n ${SPECS:-} ]]; then specs=("$(absolute "$SPECS")"); fi
work=$(absolute "${WORK:?run this through make}")

# describe_run sets what every step of one nightly or weekly run must agree on.
describe_run() {
	check RUN_ID "$name" 'a name for this run, such as 2026-01-31'
	check CLOUD 'aws|' 'aws, or empty for this machine'
	results=$(absolute "${RESULTS:-results/$RUN_ID}")
	report=$results/latest
	history=${HISTORY:-$work/history}
	if [[ -n ${CLOUD:-} ]]; then
		: "${TARGETS:=zoxy,haproxy,nginx,envoy,pingora,traefik,caddy,direct}"
	elif [[ -z ${SUITE:-} ]]; then
		: "${TARGETS:=haproxy,nginx,traefik,caddy,direct}"
	else
		: "${TARGETS:=$(flows group "$SUITE" "${specs[@]}")}"
	fi
	: "${ROUNDS:=3}" "${MINUTES:=270}"
	check TARGETS "$names" 'names with commas between them'
	check ROUNDS '[1-9][0-9]*' 'a whole number'
	check MINUTES '[1-9][0-9]*' 'a whole number'
}

# within_limit interrupts a command after MINUTES, and gives it five more to stop what it started.
within_limit() { timeout --foreground --signal=INT --kill-after=5m "${MINUTES}m" "$@"; }

# stored_run tells one run in the report's folder from another.
stored_run() { if [[ -e $report/run.json ]]; then cksum <"$report/run.json"; else echo none; fi; }

# begin_run notes which run measures into RESULTS, and what was there before, which no later step may take for this run's.
begin_run() {
	mkdir -p "$results"
	exec 9>>"$results/bench-run-id"
	flock --nonblock 9 || fail "another run is measuring into $results: give each its own RESULTS"
	printf '%s\n' "$RUN_ID" "$(stored_run)" >"$results/bench-run-id"
}

# has_report succeeds if the report's folder holds a run, and it is this one's.
has_report() {
	local id=$RUN_ID before=none
	if [[ -e $results/bench-run-id ]]; then { read -r id && read -r before; } <"$results/bench-run-id" || return; fi
	[[ -e $report/run.json && $id == "$RUN_ID" && $(stored_run) != "$before" ]]
}
