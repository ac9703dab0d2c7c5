// The charts, drawn by Plotly. It reads a little HTML in labels, so users' text goes through `plain`.
"use strict";

const content = JSON.parse(document.getElementById("content").textContent);
const topics = content.topics;
const numbers = topics.map((_, k) => k);
const FEW_GROUPS = ["#2f6fde", "#e2711d", "#1b9e77", "#b0479f"];

const hue = (k) => Math.round(215 + k * 137.508) % 360;
const percent = (x) => `${(100 * x).toFixed(x < 0.001 ? 2 : 1)}%`;
const caption = (k, n) => [topics[k].name && `${topics[k].name}:`, ...topics[k].top.slice(0, n)].filter(Boolean).join(" ");
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const cut = (text, most) => plain(text.length > most ? `${text.slice(0, most - 1)}…` : text);
const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const colour = (k, opacity = 1) => `hsla(${hue(k)}, 58%, 50%, ${opacity})`;

function plot(target, traces, { xaxis, yaxis, ...layout }, onClick) {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: theme("line") };
  const base = {
    margin: { l: 8, r: 12, t: 8, b: 8 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: theme("soft") },
    hoverlabel: { bgcolor: theme("card"), bordercolor: theme("line"), font: { color: theme("ink") } },
    hovermode: "closest",
    dragmode: false,
    showlegend: false,
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
  };
  if (layout.height) target.style.height = `${layout.height}px`;
  Plotly.react(target, traces, { ...base, ...layout }, { displayModeBar: false, responsive: true });
  target.removeAllListeners("plotly_click");
  if (onClick) target.on("plotly_click", ({ points }) => onClick(points[0]));
}

function drawMap(target, chosen, open) {
  const order = [...numbers].sort((a, b) => (a === chosen) - (b === chosen) || topics[b].share - topics[a].share);
  const largest = Math.max(...topics.map((topic) => topic.share));
  const scale = Math.min(0.4 * Math.min(target.clientWidth, target.clientHeight), 80 / Math.sqrt(largest));
  const size = (k) => Math.max(scale * Math.sqrt(topics[k].share), k === chosen ? 20 : 6);
  const trace = {
    mode: "markers+text",
    x: order.map((k) => topics[k].place[0]),
    y: order.map((k) => topics[k].place[1]),
    customdata: order,
    text: order.map((k) => (size(k) > 15 || topics.length <= 60 ? String(k) : "")),
    textfont: { size: 11, color: order.map((k) => (k === chosen ? "#fff" : theme("ink"))) },
    hovertext: order.map((k) => `<b>${k}</b> ${cut(caption(k, 4), 40)}<br>${percent(topics[k].share)}`),
    hoverinfo: "text",
    cliponaxis: false,
    marker: {
      size: order.map(size),
      opacity: 1,
      color: order.map((k) => colour(k, k === chosen ? 1 : 0.3)),
      line: { width: order.map((k) => (k === chosen ? 2 : 0.7)), color: order.map((k) => (k === chosen ? theme("ink") : colour(k, 0.7))) },
    },
  };
  const hidden = { visible: false };
  plot(target, [trace], { xaxis: hidden, yaxis: hidden }, (point) => open(point.customdata));
}

function describeGroup(column, k, g) {
  const [mean, low, high] = ["mean", "low", "high"].map((name) => percent(column[name][k][g]));
  return `<b>${cut(column.labels[g], 40)}</b>: ${mean} (${low} to ${high})<br>${column.documents[g].toLocaleString("en")} documents`;
}

function interval(column, cells) {
  const gap = (side) => cells.map(([k, g]) => Math.abs(column[side][k][g] - column.mean[k][g]));
  return { symmetric: false, array: gap("high"), arrayminus: gap("low"), thickness: 1.3, width: 0 };
}

const ticks = (labels) => ({ tickvals: labels.map((_, i) => i), ticktext: labels, showgrid: false });
const isSeries = (column) => column.places !== null && column.places.length > (column.period ? 2 : FEW_GROUPS.length);

// One topic through the groups of one column.
function drawTrend(target, column, k) {
  const groups = column.labels.map((_, g) => g);
  const hover = { hovertext: groups.map((g) => describeGroup(column, k, g)), hoverinfo: "text" };
  const highest = Math.max(...column.mean[k]);
  // The interval of a tiny group would otherwise flatten all the rest.
  const shares = { tickformat: ".2~%", range: [0, 1.05 * Math.min(Math.max(...column.high[k]), 1.5 * highest)] };
  if (isSeries(column)) {
    const edge = { x: column.places, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
    const traces = [
      { ...edge, y: column.low[k] },
      { ...edge, y: column.high[k], fill: "tonexty", fillcolor: colour(k, 0.18) },
      { x: column.places, y: column.mean[k], mode: "lines+markers", line: { color: colour(k) }, marker: { size: 4 }, ...hover },
    ];
    return plot(target, traces, { height: 230, xaxis: { showgrid: false }, yaxis: shares });
  }
  const bars = {
    type: "bar",
    orientation: "h",
    x: column.mean[k],
    y: groups,
    marker: { color: colour(k, 0.75) },
    error_x: { ...interval(column, groups.map((g) => [k, g])), color: theme("ink") },
    ...hover,
  };
  const yaxis = { ...ticks(column.labels.map((text) => `${cut(text, 22)} `)), autorange: "reversed" };
  plot(target, [bars], { height: Math.max(44 + (groups.length > 6 ? 18 : 28) * groups.length, 100), bargap: 0.3, xaxis: shares, yaxis });
}

// Every topic through the groups of one column. Returns a sentence that says how to read it.
function drawOverview(target, column, open) {
  const groups = column.labels.map((_, g) => g);
  const total = column.documents.reduce((a, b) => a + b, 0);
  const weighted = (k, factor) => groups.reduce((sum, g) => sum + column.mean[k][g] * column.documents[g] * factor(g), 0);
  const overall = numbers.map((k) => weighted(k, () => 1) / total);
  const centre = numbers.map((k) => weighted(k, (g) => g) / (overall[k] * total));
  const peak = numbers.map((k) => column.mean[k].indexOf(Math.max(...column.mean[k])));
  const dots = !isSeries(column) && groups.length <= FEW_GROUPS.length;
  const rank = dots ? numbers.map((k) => column.mean[k].at(-1) - column.mean[k][0]) : isSeries(column) ? centre : peak;
  const order = [...numbers].sort((a, b) => rank[a] - rank[b] || overall[b] - overall[a]);
  const room = target.clientWidth < 600 ? 16 : 38;
  const yaxis = { ...ticks(order.map((k) => `${cut(caption(k, 4), room)}  <b>${k}</b> `)), range: [order.length - 0.5, -0.5], showgrid: dots };
  const describe = (k, g) => `<b>${k}</b> ${cut(caption(k, 4), 40)}<br>${describeGroup(column, k, g)}`;
  const layout = { height: 130 + 20 * order.length, yaxis };
  const onClick = (point) => open(order[point.y]);
  if (dots) {
    const traces = groups.map((g) => ({
      name: cut(column.labels[g], 30),
      mode: "markers",
      x: order.map((k) => column.mean[k][g]),
      y: numbers,
      marker: { size: 8, color: FEW_GROUPS[g] },
      error_x: { ...interval(column, order.map((k) => [k, g])), color: FEW_GROUPS[g] },
      hovertext: order.map((k) => describe(k, g)),
      hoverinfo: "text",
    }));
    const legend = { title: { text: cut(column.name, 20) }, orientation: "h", x: 1, xanchor: "right", y: 1, yref: "container", yanchor: "top" };
    const xaxis = { side: "top", tickformat: ".2~%", range: [0, 1.1 * Math.max(...column.mean.flat())] };
    plot(target, traces, { ...layout, margin: { l: 8, r: 12, t: 52, b: 8 }, showlegend: true, legend, xaxis }, onClick);
    return "Each topic's mean share of a document, with 95% intervals. Choose a point to open its topic.";
  }
  const cells = {
    type: "heatmap",
    z: order.map((k) => column.mean[k].map((mean) => Math.log2(mean / overall[k]))),
    zmin: -2,
    zmax: 2,
    colorscale: [[0, theme("cool")], [0.5, theme("card")], [1, "#e2571d"]],
    colorbar: { tickvals: [-2, -1, 0, 1, 2], ticktext: ["¼", "½", "1", "2", "4"], thickness: 10, outlinewidth: 0, lenmode: "pixels", len: 160, y: 1, yanchor: "top" },
    xgap: groups.length < 60 ? 1 : 0,
    ygap: 1,
    hovertext: order.map((k) => groups.map((g) => describe(k, g))),
    hoverinfo: "text",
  };
  const step = Math.ceil((groups.length * (isSeries(column) ? 130 : 30)) / target.clientWidth);
  const tickvals = groups.filter((g) => g % step === 0);
  const xaxis = { side: "top", showgrid: false, tickvals, ticktext: tickvals.map((g) => cut(column.labels[g], 16)) };
  plot(target, [cells], { ...layout, xaxis }, onClick);
  return "Each topic's mean share in a group, as a multiple of its mean in all. Choose a cell to open its topic, with intervals.";
}

function drawTrace(target, values, title) {
  const line = { x: content.history.iteration, y: values, mode: "lines+markers", marker: { size: 4 }, line: { color: theme("accent") }, hoverinfo: "x+y" };
  plot(target, [line], { height: 230, xaxis: { title: { text: "Pass" }, showgrid: false }, yaxis: { title: { text: title, standoff: 8 } } });
}
