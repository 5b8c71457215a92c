// Puts the page together.

import { connectClock, connectFilters, showHeading } from "./controls.js";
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
  const { points, lanes } = layOut(run);
  showHeading(session);
  connectFilters(session);
  connectClock(session);
  new NetworkView(session, points);
  new SpaceTimeView(session, lanes);
  new Inspector(session);
  if (run.fatalStep) session.goToStep(run.fatalStep.index + 1);
  else session.goToTime(run.steps[0]?.time ?? 0);
}

openPage();
