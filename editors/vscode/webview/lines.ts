// The SVG paths that join one card to another.

interface Box {
  left: number;
  right: number;
  bottom: number;
  /** Where lines meet it. That is as far below every card's top, so that a chain is straight. */
  y: number;
}

export function box({ offsetLeft, offsetTop, offsetWidth, offsetHeight }: HTMLElement): Box {
  return { left: offsetLeft, right: offsetLeft + offsetWidth, bottom: offsetTop + offsetHeight, y: offsetTop + 12 };
}

const pointingRight = 'm-4 -3l4 3l-4 3';
const pointingLeft = 'm4 -3l-4 3l4 3';

/** Comes down, and turns into a card. */
function turnInto(to: Box, fromY: number): string {
  const radius = Math.min(6, to.y - fromY);
  return `V${to.y - radius}q0 ${radius} ${radius} ${radius}H${to.left}${pointingRight}`;
}

/** To an effect that stands beside its cause. */
export function elbow(from: Box, to: Box): string {
  return `M${from.right} ${from.y}H${to.left - 16}${turnInto(to, from.y)}`;
}

/** To an effect that stands below its cause. */
export function drop(from: Box, to: Box): string {
  return `M${from.left + 10} ${from.bottom}${turnInto(to, from.bottom)}`;
}

/** To an effect in any column. */
export function curve(from: Box, to: Box): string {
  return `M${from.right} ${from.y}C${from.right + 40} ${from.y} ${to.left - 40} ${to.y} ${to.left} ${to.y}${pointingRight}`;
}

/** To an effect in any row, round the right of both. */
export function loop(from: Box, to: Box): string {
  const x = Math.max(from.right, to.right) + 40;
  return `M${from.right} ${from.y}C${x} ${from.y} ${x} ${to.y} ${to.right} ${to.y}${pointingLeft}`;
}
