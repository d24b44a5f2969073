// The first screen: a place to bring a file, and the jobs.

import { element } from "../dom.js";
import { jobList } from "./job-list.js";
import { uploadPanel } from "./upload.js";

/** @param {import("../app.js").Visit} visit */
export async function homeView(visit) {
  const title = element("h1", "", "Better labels from the classifier you already have");
  const lead = "Bring the file that it wrote. You get your own table back, with better labels beside the old ones.";
  const heading = element("div", "stack tight", title, element("p", "muted", lead));
  return [heading, uploadPanel(visit), await jobList(visit)];
}
