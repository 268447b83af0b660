const byId = (id) => document.getElementById(id);
const slider = byId("time");

function shape(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

const extent = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
const points = (xs, ys) => xs.map((x, i) => `${x},${-ys[i]}`).join(" ");

// SVG's y axis points down, so every y is negated.
function fit(svg, xs, ys, margin) {
  const [left, right] = extent(xs), [bottom, top] = extent(ys);
  const width = right - left || 1, height = top - bottom || 1;
  svg.setAttribute("viewBox", [left - margin * width, -top - 0.05 * height, width * (1 + 2 * margin), height * 1.1]);
  return { size: Math.max(width, height), bottom, top };
}

const map = byId("map"), corners = data.edges.flat();
const dot = fit(map, corners.map((p) => p[0]), corners.map((p) => p[1]), 0.05).size / 80;
for (const edge of data.edges) shape(map, "polygon", { points: edge.map(([x, y]) => `${x},${-y}`).join(" "), stroke: "#222", "stroke-width": 0.5 });

for (const car of [...data.cars].reverse()) {
  shape(map, "polyline", { points: points(car.x_m, car.y_m), stroke: car.colour });
  car.marker = shape(map, "circle", { r: dot, fill: car.colour, class: "car" });
  car.cursors = [];
}

for (const name of ["speed_mps", "steering"]) {
  const svg = byId(name);
  const { bottom, top } = fit(svg, data.cars.flatMap((car) => car.distance_m), data.cars.flatMap((car) => car[name]), 0);
  byId(`${name}-title`).append(` (${bottom.toFixed(1)} to ${top.toFixed(1)})`);
  for (const car of [...data.cars].reverse()) {
    shape(svg, "polyline", { points: points(car.distance_m, car[name]), stroke: car.colour });
    car.cursors.push(shape(svg, "line", { y1: -top, y2: -bottom, stroke: car.colour, "stroke-width": 2 }));
  }
}

data.cars.forEach((car, index) => {
  for (const [x, y, what] of car.failures) {
    const mark = shape(map, "text", { x, y: -y, fill: "red", "font-size": 4 * dot, "text-anchor": "middle", "dominant-baseline": "central", class: "failure" });
    mark.append("×");
    shape(mark, "title", {}).append(`${car.label}: ${what}`);
  }
  if (car.views.length) byId("viewed").add(new Option(car.label, index));
  const row = byId("cars").insertRow();
  car.cells = [car.label, "", "", "", car.failures.length].map((text) => Object.assign(row.insertCell(), { textContent: text }));
  car.cells[0].style.color = car.colour;
});

function show() {
  const seconds = slider.valueAsNumber;
  byId("clock").value = `${seconds.toFixed(1)} s`;
  data.cars.forEach((car, index) => {
    const step = Math.min(Math.round(seconds * car.rate), car.x_m.length - 1);
    car.marker.setAttribute("cx", car.x_m[step]);
    car.marker.setAttribute("cy", -car.y_m[step]);
    for (const cursor of car.cursors) for (const end of ["x1", "x2"]) cursor.setAttribute(end, car.distance_m[step]);
    [car.distance_m[step].toFixed(0), car.speed_mps[step].toFixed(1), car.steering[step].toFixed(2)].forEach((text, i) => (car.cells[i + 1].textContent = text));
    if (byId("viewed").value === String(index)) byId("camera").src = car.views[Math.floor(step / car.stepsPerView)];
  });
}

let timer = null;
function toggle() {
  if (!timer && slider.value === slider.max) slider.value = 0;
  timer = timer ? clearInterval(timer) : setInterval(() => {
    slider.stepUp();
    show();
    if (slider.value === slider.max) toggle();
  }, 100);
  byId("play").textContent = timer ? "Pause" : "Play";
}

slider.max = Number(extent(data.cars.map((car) => (car.x_m.length - 1) / car.rate))[1].toFixed(1));
slider.oninput = byId("viewed").onchange = show;
byId("play").onclick = toggle;
show();
