// The table by sequence, and a sequence's charts. Names reach the page only as text nodes.

const { folder, steps, sections } = JSON.parse(document.getElementById("data").textContent);
const dialog = document.querySelector("dialog");
const control = (parent, name) => parent.querySelector(`[name="${name}"]`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function drawing(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const minus = (a, b) => (a === null || b === null ? null : a - b);
const fixed = (value, decimals) => (value === null ? "n/a" : value.toFixed(decimals));
const signed = (text) => (Number(text) > 0 ? `+${text}` : text.replace(/^-(?=[0.]+$)/, ""));
const smalls = (...lines) => lines.map((line) => element("small", {}, line));

function mean(values) {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((a, b) => a + b) / known.length : null;
}

class SequenceTable {
  constructor(root, number) {
    Object.assign(this, sections[number], { root, number, column: 0, direction: 1 });
    this.table = root.querySelector("table.sequences");
    root.addEventListener("change", () => this.draw());
    this.draw();
  }

  draw() {
    this.baseline = control(this.root, "Baseline").selectedIndex;
    this.measure = this.measures[control(this.root, "Measure").selectedIndex];
    this.root.querySelectorAll(".differences").forEach((table, place) => {
      table.hidden = place !== this.baseline;
    });
    const gaps = this.measure.scores.map((row) => row.map((x) => minus(x, row[this.baseline])));
    const widest = gaps.flat().reduce((most, gap) => Math.max(most, Math.abs(gap)), 0);
    this.gaps = gaps;
    this.rows = this.sequences.map((_, index) => this.row(index, widest));
    this.headings = ["Sequence", "Frames", "Mean", ...this.trackers].map((name, column) =>
      element("th", {}, element("button", { onclick: () => this.sortBy(column) }, name)),
    );
    const head = element("thead", {}, element("tr", {}, ...this.headings), this.overall());
    this.table.replaceChildren(head, element("tbody"));
    this.sort();
  }

  overall() {
    const cells = this.measure.overall.map(([score, interval], place) => {
      if (place === this.baseline) return element("td", {}, score, ...smalls(interval));
      const [gap, paired] = this.measure.differences[this.baseline][place];
      const count = (sign) => this.gaps.filter((row) => row[place] * sign > 0).length;
      const tally = `${count(1)} higher, ${count(-1)} lower`;
      return element("td", {}, score, ...smalls(signed(gap), paired, tally));
    });
    const frames = String(this.sequences.reduce((sum, [, length]) => sum + length, 0));
    const start = [element("th", {}, "All"), element("td", {}, frames), element("td")];
    return element("tr", { className: "overall" }, ...start, ...cells);
  }

  row(index, widest) {
    const [name, length] = this.sequences[index];
    const { decimals, scores } = this.measure;
    const cells = scores[index].map((score, place) => {
      const cell = element("td", {}, fixed(score, decimals));
      const gap = this.gaps[index][place];
      if (place !== this.baseline) cell.append(...smalls(signed(fixed(gap, decimals))));
      const ink = gap > 0 ? "31 119 180" : "255 127 14";
      if (gap) cell.style.background = `rgb(${ink} / ${(0.5 * Math.abs(gap)) / widest})`;
      return cell;
    });
    return element(
      "tr",
      {},
      element("th", {}, element("button", { onclick: () => openCharts(this, index) }, name)),
      element("td", {}, String(length)),
      element("td", {}, fixed(mean(scores[index]), decimals)),
      ...cells,
    );
  }

  sortBy(column) {
    this.direction = column === this.column ? -this.direction : 1;
    this.column = column;
    this.sort();
  }

  sort() {
    const byGap = control(this.root, "Sort by").value === "Difference";
    const keys = this.sequences.map((start, index) => {
      const scores = this.measure.scores[index];
      const own = scores.map((x, i) => (byGap && i !== this.baseline ? this.gaps[index][i] : x));
      return [...start, mean(scores), ...own][this.column];
    });
    const names = new Intl.Collator("en", { numeric: true });
    const compare = this.column ? (a, b) => a - b : names.compare;
    this.order = [...keys.keys()].sort(
      (a, b) =>
        (keys[a] === null) - (keys[b] === null) || this.direction * compare(keys[a], keys[b]),
    );
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    const direction = this.direction > 0 ? "ascending" : "descending";
    this.headings[this.column].setAttribute("aria-sort", direction);
    this.table.tBodies[0].replaceChildren(...this.order.map((index) => this.rows[index]));
  }
}

let opened = {};

function openCharts(table, index) {
  opened = { table, index, stem: `${table.number}-${index}` };
  dialog.querySelector("h2").textContent = table.sequences[index][0];
  const place = table.order.indexOf(index);
  for (const [name, other] of [["Previous", place - 1], ["Next", place + 1]]) {
    control(dialog, name).disabled = !(other in table.order);
    control(dialog, name).onclick = () => openCharts(table, table.order[other]);
  }
  const timelines = document.getElementById("timelines");
  timelines.replaceChildren();
  if (!dialog.open) dialog.showModal();
  const script = element("script", { src: `${folder}/${opened.stem}.js` });
  script.onload = () => script.remove();
  script.onerror = () => timelines.replaceChildren(`This needs the folder ${folder}/ beside the page.`);
  document.head.append(script);
}

window.chartsLoaded = (stem, charts) => {
  if (stem !== opened.stem) return;
  const choice = control(dialog, "Run");
  choice.replaceChildren(...charts.map((chart) => element("option", {}, chart.title)));
  choice.parentElement.hidden = charts.length < 2;
  choice.onchange = () => {
    const chart = charts[choice.selectedIndex];
    const rows = chart.timelines.map((line, i) => timelineRow(opened.table.trackers[i], chart, line));
    document.getElementById("timelines").replaceChildren(...rows);
  };
  choice.onchange();
};

// The plot's x is the frame's number, and its y runs from 0 (a value of 1) down to `steps`.
function timelineRow(tracker, chart, line) {
  const { first, step } = chart.frames;
  const length = line.overlap.length;
  const left = Math.min(first, first + step * (length - 1)) - 0.5;
  const [top, bottom] = [-0.05 * steps, 1.12 * steps];

  const bands = (name, spans, from = top) => {
    const boxes = spans.map((span) => {
      const [a, b] = [Math.min(...span) - 0.5, Math.max(...span) + 0.5];
      return `M${a} ${from}H${b}V${bottom}H${a}Z`;
    });
    return drawing("path", { class: `band ${name}`, d: boxes.join("") });
  };
  const curve = (name) => {
    const moves = line[name].map((value, i, all) => {
      const point = `${first + step * i} ${steps - value}`;
      return value < 0 ? "" : all[i - 1] >= 0 ? `L${point}` : `M${point}h0`;
    });
    return drawing("path", { class: name, d: moves.join("") });
  };
  const restarts = line.starts.map((frame) => `M${frame} ${top}V${bottom}`).join("");
  const plot = drawing(
    "svg",
    { viewBox: `${left} ${top} ${length} ${bottom - top}`, preserveAspectRatio: "none" },
    bands("failure", line.failures),
    bands("absent", chart.absent),
    bands("unannotated", chart.unannotated),
    bands("reported", line.reported_absent, 1.04 * steps),
    drawing("path", { class: "restart", d: restarts }),
    curve("confidence"),
    curve("overlap"),
  );

  const [low, high] = line.range;
  const readout = element("output");
  plot.onpointermove = (event) => {
    const { x, width } = plot.getBoundingClientRect();
    const frame = Math.round(left + ((event.clientX - x) / width) * length);
    const at = (values) => values[(frame - first) * step];
    const text = (value, a, b) => fixed(value >= 0 ? a + ((b - a) * value) / steps : null, 3);
    const [overlap, confidence] = [text(at(line.overlap), 0, 1), text(at(line.confidence), low, high)];
    readout.textContent = `Frame ${frame}: overlap ${overlap}, confidence ${confidence}`;
  };
  plot.onpointerleave = () => readout.replaceChildren();

  const count = line.failures.length;
  let summary = line.overlap.some((x, i) => i && x >= 0) ? `Failures: ${count}` : "No overlap is known";
  if (low < 0 || high > 1) summary += `; confidence from ${low.toPrecision(3)} to ${high.toPrecision(3)}`;
  const figures = line.failures.filter(([frame]) => frame in line.pictures).map((s) => figure(s, line));
  const heading = [element("h3", {}, tracker), summary, readout];
  return element("article", {}, ...heading, plot, axis(left, length), ...figures);
}

function axis(left, length) {
  const power = 10 ** Math.floor(Math.log10(Math.max(length / 10, 1)));
  const spacing = [1, 2, 5, 10].map((n) => n * power).find((n) => length / n <= 10);
  const ticks = [];
  for (let frame = Math.ceil(left / spacing) * spacing; frame < left + length; frame += spacing) {
    ticks.push(element("span", { style: `left: ${(100 * (frame - left)) / length}%` }, String(frame)));
  }
  return element("div", { className: "axis" }, ...ticks);
}

function figure([first, last], line) {
  const address = `${folder}/${line.pictures[first]}`;
  const image = element("img", { loading: "lazy", src: address, alt: `Frame ${first} cannot be shown` });
  const caption = `Frame ${first}` + (last === first ? "" : `, lost until ${last}`);
  const link = element("a", { href: address, target: "_blank" }, image);
  return element("figure", {}, link, element("figcaption", {}, caption));
}

control(dialog, "Close").onclick = () => dialog.close();
document.querySelectorAll("section").forEach((root, number) => new SequenceTable(root, number));
