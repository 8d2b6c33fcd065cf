// The floor's looks. They travel with its script, since two views draw it.

export const STYLE = `
.room { position: relative; container-type: inline-size; }
.mr-page .room { max-width: max(700px, (100vh - 230px) * var(--aspect)); margin: 0 auto; }
.room > svg { display: block; width: 100%; height: auto; overflow: visible; }
.room .card { fill: var(--mr-panel); }
.room .icon { fill: var(--mr-muted); fill-rule: evenodd; }
.room .track { fill: var(--mr-paper); }
.room .disk { fill: none; stroke: var(--mr-line); }
.room .bar { fill: var(--mr-accent); opacity: 0.3; }
.room .meter { fill: var(--mr-accent); }
.room .busy { fill: var(--mr-accent); opacity: 0.6; }
.room .note { fill: var(--mr-warn); font-weight: 600; }
.room .ghost { fill: none; stroke: var(--mr-line); stroke-dasharray: 2 2; }
.room .slip { stroke: var(--mr-paper); stroke-width: 0.7; }
.room .key { white-space: pre; }
.room .barrier { stroke: var(--mr-bad); stroke-width: 5; stroke-dasharray: 12 3; }
.room .barrier[data-open] { stroke: var(--mr-line); stroke-width: 2; stroke-dasharray: 2 7; }

.room .worker[data-out] > .card { stroke: var(--mr-warn); stroke-width: 2; stroke-dasharray: 6 4; }
.room .worker[data-condition="dead"] > .card { fill: none; stroke: var(--mr-bad); }
.room .worker[data-condition="dead"] :is(.note, .icon) { fill: var(--mr-bad); }
.room .worker[data-condition="dead"] .disk { stroke-dasharray: 2 3; }
.room .reduce[data-state="complete"] > text:first-of-type { fill: var(--mr-good); font-weight: 600; }

.room .token { transition: transform 0.55s ease-in-out; }
.room .token[data-place="queue"][data-again] { transition-duration: 1.1s; }
.room .token :is(.face, .under) { fill: var(--mr-raised); stroke: var(--mr-muted); }
.room .token .corner, .room .token[data-tiny] text { display: none; }
.room .token:is([data-place^="disk"], [data-place="output"]) :is(.face, .under) {
  fill: color-mix(in srgb, var(--mr-good) 22%, var(--mr-paper));
  stroke: var(--mr-good);
}
.room .token[data-again] .corner { display: inline; fill: var(--mr-bad); }
.room .token[data-again]:not([data-place^="disk"], [data-place="output"]) .face { stroke: var(--mr-bad); stroke-width: 2; }
.room .token[data-backup] .face { stroke: var(--mr-ink); stroke-width: 1.5; stroke-dasharray: 3 2; }

.room .mark { fill: var(--mr-muted); }
.room .mark.waiting { opacity: 0.55; }
.room .mark:is(.map, .running) { fill: var(--mr-accent); }
.room .mark:is(.reduce, .complete) { fill: var(--mr-good); }
.room .mark.backup { fill: var(--mr-ink); }
.room .mark:is(.out, .again) { fill: var(--mr-bad); }
`;
