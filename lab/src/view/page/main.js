// Puts the page together.

import { connectClock, connectFilters, connectZoomKeys, showHeading } from "./controls.js";
import { byId } from "./elements.js";
import { Inspector } from "./inspector.js";
import { layOut } from "./layout.js";
import { NetworkView } from "./network.js";
import { Run } from "./run.js";
import { Session } from "./session.js";
import { SpaceTimeView } from "./spacetime.js";

function openPage() {
  const run = new Run(JSON.parse(byId("data").textContent ?? ""));
  const session = new Session(run);
  const { points, gap, lanes } = layOut(run);
  showHeading(session);
  connectFilters(session);
  connectClock(session);
  connectZoomKeys([new NetworkView(session, points, gap).surface, new SpaceTimeView(session, lanes).surface]);
  new Inspector(session);
  if (run.fatalStep) session.goToStep(run.fatalStep.index + 1);
  else session.goToTime(run.steps[0]?.time ?? 0);
}

openPage();
