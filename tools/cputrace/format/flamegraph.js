// SPDX-License-Identifier: GPL-2.0
// Zoom and search for the flame graph that svg.c writes. Names only ever pass
// through textContent, so they cannot become markup.
"use strict";
(() => {
	const MARGIN = 12, CHARACTER_WIDTH = 7.25, TEXT_INSET = 4, SEARCH_WIDTH = 260;
	const svg = document.documentElement;
	const details = document.getElementById("details");

	// In drawing order: each frame comes before those that it called.
	const frames = Array.from(document.querySelectorAll("#frames g"), group => {
		const [title, rect, text] = group.children;
		const [depth, start, weight] = group.dataset.f.split(" ").map(Number);
		const summary = title.textContent;
		const name = summary.replace(/ \([^,]*, [\d.]+%\)$/, "");
		return { group, rect, text, depth, start, weight, summary, name };
	});
	if (!frames.length)
		return;
	const root = frames[0];
	const byGroup = new Map(frames.map(frame => [frame.group, frame]));
	let zoomed = root;

	function add(parent, namespace, tag, attributes) {
		const element = document.createElementNS(namespace, tag);
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, value);
		return parent.appendChild(element);
	}

	const box = add(svg, svg.namespaceURI, "foreignObject",
			{ y: 8, width: SEARCH_WIDTH + 4, height: 30 });
	const search = add(box, "http://www.w3.org/1999/xhtml", "input", {
		id: "search", placeholder: "Search: a regular expression", "aria-label": "Search",
		style: `box-sizing: border-box; width: ${SEARCH_WIDTH}px; margin: 2px;` +
		       "padding: 4px 8px; border: 1px solid #c9ced6; border-radius: 6px",
	});
	const matched = add(svg, svg.namespaceURI, "text",
			    { id: "matched", class: "note", y: 52, "text-anchor": "end" });
	const reset = add(svg, svg.namespaceURI, "text",
			  { id: "reset", class: "note", y: 27, "text-anchor": "end" });
	reset.textContent = "Reset zoom";

	function caption(name, width) {
		const room = Math.floor((width - 2 * TEXT_INSET) / CHARACTER_WIDTH);
		let used = 0, fitting = "";
		for (const character of name) {
			used += character.codePointAt(0) >= 0x1100 ? 2 : 1;
			if (used > room)
				return room > 2 ? fitting + "\u2026" : "";
			if (used < room)
				fitting += character;
		}
		return name;
	}

	function holds(outer, inner) {
		const middle = inner.start + inner.weight / 2;
		return outer.depth <= inner.depth && outer.start <= middle &&
		       middle < outer.start + outer.weight;
	}

	function layOut() {
		const right = svg.getBoundingClientRect().width - MARGIN;
		const scale = Math.max(right - MARGIN, 0) / zoomed.weight;
		for (const frame of frames) {
			const ancestor = frame !== zoomed && holds(frame, zoomed);
			const shown = ancestor || holds(zoomed, frame);
			frame.group.classList.toggle("ancestor", ancestor);
			frame.group.classList.toggle("hidden", !shown);
			if (!shown)
				continue;
			const span = ancestor ? zoomed : frame;
			const x = MARGIN + (span.start - zoomed.start) * scale;
			frame.rect.setAttribute("x", x);
			frame.rect.setAttribute("width", span.weight * scale);
			frame.text.setAttribute("x", x + TEXT_INSET);
			frame.text.textContent = caption(frame.name, span.weight * scale);
		}
		box.setAttribute("x", right - SEARCH_WIDTH - 2);
		matched.setAttribute("x", right);
		reset.setAttribute("x", right - SEARCH_WIDTH - 14);
		reset.classList.toggle("hidden", zoomed === root);
	}

	function zoom(frame) {
		zoomed = frame;
		layOut();
	}

	// Many C++ names are not valid expressions; those are looked for as they are.
	function matcher(query) {
		try {
			const pattern = new RegExp(query, query === query.toLowerCase() ? "i" : "");
			return name => name.includes(query) || pattern.test(name);
		} catch {
			return name => name.includes(query);
		}
	}

	function highlight() {
		const matches = matcher(search.value);
		let weight = 0, outermost = null;
		for (const frame of frames) {
			const match = search.value !== "" && frame !== root && matches(frame.name);
			frame.group.classList.toggle("match", match);
			// A match inside a match is counted already.
			if (match && !(outermost && holds(outermost, frame))) {
				weight += frame.weight;
				outermost = frame;
			}
		}
		const share = (100 * weight / root.weight).toFixed(2);
		matched.textContent = search.value ? `Matched ${share}% of all` : "";
	}

	function describe(frame) {
		details.textContent = frame ? frame.summary :
			"Click a frame to zoom, / to search, Esc to reset.";
	}

	const frameAt = event => byGroup.get(event.target.closest("g"));
	svg.addEventListener("mouseover", event => describe(frameAt(event)));
	svg.addEventListener("click", event => frameAt(event) && zoom(frameAt(event)));
	reset.addEventListener("click", () => zoom(root));
	search.addEventListener("input", highlight);
	window.addEventListener("resize", layOut);
	window.addEventListener("keydown", event => {
		const find = (event.ctrlKey || event.metaKey) && event.key === "f";
		if (event.key === "Escape") {
			search.value = "";
			search.blur();
			highlight();
			zoom(root);
		} else if (find || (event.key === "/" && event.target !== search)) {
			event.preventDefault();
			search.focus();
			search.select();
		}
	});

	svg.removeAttribute("viewBox");
	svg.setAttribute("width", "100%");
	describe(null);
	layOut();
})();
