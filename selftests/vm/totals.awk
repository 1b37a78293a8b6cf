# SPDX-License-Identifier: GPL-2.0
# Usage: awk -f totals.awk -v skips=FILE LOG...
#
# Add up the runner's logs, each named PLACE.tap or PLACE-BOOT.tap. A program counts
# as the cases that it reports, or as one test if it reports none or ends in a way
# that they do not explain. A test that did not run is a failure, unless it skipped
# itself and FILE lists that.

function fail(what) {
	failed++
	print "FAILED on " log_name ": " what
}

function count(line,	name, reason) {
	if (line ~ /^not ok/) {
		fail(line)
	} else if (match(line, / *# *[Ss][Kk][Ii][Pp] */)) {
		name = substr(line, 1, RSTART - 1)
		reason = substr(line, RSTART + RLENGTH)
		sub(/^ok [0-9]+ */, "", name)
		if ((place, name, reason) in expected)
			skipped++
		else
			fail(line " (not listed in selftests/vm/skips)")
	} else {
		passed++
	}
}

BEGIN {
	while (skips != "" && (getline entry <skips) > 0) {
		if (entry ~ /^#/ || split(entry, columns, /\t+/) != 3)
			continue
		for (i = split(columns[1], places, " "); i; i--)
			expected[places[i], columns[2], columns[3]]
	}
}

FNR == 1 {
	planned = cases = failed_cases = 0
	log_name = FILENAME
	gsub(/^.*\/|\.tap$/, "", log_name)
	place = log_name
	sub(/-[^-]*$/, "", place)
}

/^# 1\.\.[0-9]/ {
	planned += substr($2, 4)
}

/^# (not )?ok [0-9]/ {
	cases++
	failed_cases += /^# not/
	count(substr($0, 3))
}

/^(not )?ok [0-9]/ {
	if (/^not/ ? !failed_cases : !cases || /# SKIP/)
		count($0)
	else if (cases < planned)
		fail($0 " (ran " cases " of its " planned " tests)")
	planned = cases = failed_cases = 0
}

END {
	if (skipped)
		print skipped " skipped"
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed || !passed
}
