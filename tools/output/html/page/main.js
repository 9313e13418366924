// Sets the parts up, follows the system's theme, and opens the process with the highest peak.
import {setUpAccount} from "./account.js";
import {setUpCurve} from "./curve.js";
import {showDevices} from "./devices.js";
import {byId} from "./dom.js";
import {showFindings} from "./findings.js";
import {setUpFlame} from "./flame.js";
import {showFleet} from "./fleet.js";
import {showInspection} from "./inspection.js";
import {setUpMap} from "./map.js";
import {inspection, processViews, sumView} from "./model.js";
import {setUpZoomButtons} from "./navigation.js";
import {change, state} from "./state.js";
import {chooseView, setUpSummary} from "./summary.js";
import {setUpTables} from "./tables.js";
import {setUpTimeline} from "./timeline.js";

function chooseTheme(isDark) {
  const theme = isDark ? "dark" : "light";
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = isDark ? "Light" : "Dark";
  change({theme});
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
chooseTheme(darkness.matches);
darkness.onchange = () => chooseTheme(darkness.matches);
byId("theme").onclick = () => chooseTheme(state.theme !== "dark");

if (!inspection) {
  showFleet();
  showFindings();
}
change({width: document.body.clientWidth});
showDevices();
setUpAccount();
if (inspection) showInspection();
else {
  setUpSummary();
  setUpZoomButtons();
  setUpTimeline();
  setUpMap();
  setUpFlame();
  setUpCurve();
  setUpTables();
  chooseView(processViews[0] || sumView);
}
new ResizeObserver(() => change({width: document.body.clientWidth})).observe(document.body);
