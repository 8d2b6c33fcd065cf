import { Player } from "./player.js";

export function render({ model, root }) {
  const player = new Player(root, { title: "", draw: () => {} });
  player.load(model.get("_scene").steps.map((step) => ({ caption: step.caption ?? step.captions[0] })));
  return () => player.stop();
}
