# SPDX-License-Identifier: GPL-2.0
# Add up the runner's logs. A program counts as the cases that it reports, or as
# one test if it reports none or fails in a way that they do not explain.

function count(line,	place) {
	if (line ~ /^not ok/) {
		failed++
		place = FILENAME
		gsub(/^.*\/|\.tap$/, "", place)
		print "FAILED on " place ": " line
	} else if (line ~ /# SKIP/) {
		skipped++
	} else {
		passed++
	}
}

FNR == 1 {
	cases = failed_cases = 0
}

/^# (not )?ok [0-9]/ {
	cases++
	failed_cases += /^# not/
	count(substr($0, 3))
}

/^(not )?ok [0-9]/ {
	if (/^not/ ? !failed_cases : !cases)
		count($0)
	cases = failed_cases = 0
}

END {
	if (skipped)
		print skipped " skipped"
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed || !passed
}
