import "./ui/tokens.css";
import "./ui/base.css";
import "./ui/controls.css";
import "./ui/frame.css";
import { render } from "preact";
import { App } from "./app";
import { settleIn } from "./platform";

settleIn();
render(<App />, document.getElementById("app") as HTMLElement);
