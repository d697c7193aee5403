// Choosing a point on a picture: with the pointer, or with the arrow keys and Enter.

const STEP = 0.01; // Of the picture, for each press of an arrow key; five times that with Shift.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value) => Math.min(Math.max(value, 0), 1);

/** Where a pointer event falls in an SVG's view box, as fractions of it. */
export function pointOf(svg, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  const { width, height } = svg.viewBox.baseVal;
  return [within(x / width), within(y / height)];
}

/** The point after an arrow key, or nothing for any other key. */
export function nudged(point, event) {
  const step = event.shiftKey ? 5 * STEP : STEP;
  return ARROWS[event.key]?.map((way, axis) => within(point[axis] + way * step));
}

/** Returns a switch. While it is on, each point chosen in `svg` goes to `picked`. */
export function picker(svg, picked) {
  const { width, height } = svg.viewBox.baseVal;
  const screen = svg.parentElement;
  let point;

  function aim(to) {
    point = to;
    const path = `M${point[0] * width} 0V${height}M0 ${point[1] * height}H${width}`;
    svg.querySelector(".crosshair").setAttribute("d", path);
  }

  svg.addEventListener("click", (event) => {
    if (!screen.matches(".picking") || event.detail > 1) return;
    event.preventDefault();
    aim(pointOf(svg, event));
    picked(point);
  });
  svg.addEventListener("keydown", (event) => {
    const moved = nudged(point, event);
    if (!screen.matches(".picking") || !(moved || event.key === "Enter")) return;
    event.preventDefault();
    moved ? aim(moved) : event.repeat || picked(point);
  });
  aim([0.5, 0.5]);

  return (on) => {
    screen.classList.toggle("picking", on);
    svg.tabIndex = on ? 0 : -1;
    if (on) svg.focus();
  };
}
