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
	check CLOUD 'aws|' 'aws, or empty to measure on this machine'
	results=$(absolute "${RESULTS:-results/$RUN_ID}")
	report=$results/latest
	history=${HISTORY:-$work/history}
	[[ $history == *://* ]] || history=$(absolute "$history")
	: "${MINUTES:=270}"
	check MINUTES '[1-9][0-9]*' 'a whole number'
	check BENCHMARK "$name|" 'the name of a benchmark'
	check SUITE "$name|" 'the name of a suite, such as panels or daemons'
	check PROFILE "$name|" 'the name of a profile'
	check ROUNDS '[1-9][0-9]*|' 'a whole number'
	check MAX_REGRESSION '[0-9.]*[1-9][0-9.]*%|0?\.[0-9]*[1-9][0-9]*|' 'a share above 0, such as 2% or 0.02'
	for list in TARGETS LIMITS CONTROLS; do
		check "$list" "$names|" 'names with commas between them'
	done
}

# quoted writes a text as an HCL string.
quoted() { printf '"%s"' "$(sed -e 's/[\\"]/\\&/g' -e 's/\([$%]\){/\1\1{/g' <<<"$1")"; }

# listed writes names with commas between them as an HCL list.
listed() { echo "[${1:+\"${1//,/\", \"}\"}]"; }

# write_spec FOLDER adds the specs of this run to specs. Its benchmark, this-run, is
# that of .ci/benchmarks.hcl with the history, and with what the environment sets.
write_spec() {
	local base=nightly${CLOUD:+-$CLOUD} targets=${TARGETS:-} required loss
	if [[ -n ${SUITE:-} ]]; then
		base=weekly-panels
		unset PROFILE
		: "${targets:=$(flows group "$SUITE" "${specs[@]}")}"
	fi
	# The direct baseline is rightly skipped under TLS.
	required=$(tr , '\n' <<<"$targets" | { grep -vx direct || true; } | paste -sd, -)
	loss=$(LC_ALL=C awk -v loss="${MAX_REGRESSION:-}" 'BEGIN { if (loss != "") print (loss ~ /%/ ? loss / 100 : loss + 0) }')
	for setting in TARGETS PROFILE SUITE LIMITS ROUNDS CONTROLS MAX_REGRESSION; do
		[[ -z ${!setting:-} ]] || echo "Using $setting=${!setting} instead of the setting in benchmark ${BENCHMARK:-$base}." >&2
	done
	mkdir -p "$1"
	cp .ci/benchmarks.hcl "$1"
	cat >"$1/this-run.hcl" <<-END
		benchmark "this-run" {
		  extends = "${BENCHMARK:-$base}"
		  history = $(quoted "$history")
		  ${targets:+targets = $(listed "$targets")}
		  ${PROFILE:+profile = $(quoted "$PROFILE")}
		  ${SUITE:+suite = $(quoted "$SUITE")}
		  ${LIMITS:+limits = $(listed "$LIMITS")}
		  ${ROUNDS:+rounds = $ROUNDS}
		  ${loss:+min_effect = min($loss, 0.99)}
		  gate {
		    ${targets:+require = $(listed "$required")}
		    ${CONTROLS:+controls = $(listed "$CONTROLS")}
		    ${loss:+max_regression = $loss}
		  }
		}
	END
	specs+=("$1")
}

# exec_within_limit ends the script with a command. It interrupts that after MINUTES, and gives it five more to stop what it started.
exec_within_limit() { exec timeout --foreground --signal=INT --kill-after=5m "${MINUTES}m" "$@"; }

# stored_run tells one run in the report's folder from another.
stored_run() { if [[ -e $report/run.json ]]; then cksum <"$report/run.json"; else echo none; fi; }

# begin_run notes which run measures into RESULTS, and what was there before, which no later step may take for this run's.
begin_run() {
	mkdir -p "$results"
	exec 9>>"$results/bench-run-id"
	flock --nonblock 9 || fail "Another run is measuring into $results. Give each run its own RESULTS folder."
	printf '%s\n' "$RUN_ID" "$(stored_run)" >"$results/bench-run-id"
}

# has_report succeeds if the report's folder holds a run, and it is this one's.
has_report() {
	local id=$RUN_ID before=none
	if [[ -e $results/bench-run-id ]]; then { read -r id && read -r before; } <"$results/bench-run-id" || return; fi
	[[ -e $report/run.json && $id == "$RUN_ID" && $(stored_run) != "$before" ]]
}
