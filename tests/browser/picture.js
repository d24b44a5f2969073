// Takes docs/review.png: the example's overview, after its true labels have answered some questions and a sample.

import { reviews } from "./batches.js";
import { launchBrowser, Tab } from "./browser.js";
import { startService } from "./service.js";

const [browser, service] = [await launchBrowser(), await startService()];
try {
  const { id } = await service.run(reviews, "reviews.xlsx");
  for (const query of ["size=20", "size=60&purpose=audit"]) {
    const { documents } = await service.get(`jobs/${id}/questions?${query}`);
    const answers = documents.map(({ id }) => ({ id, label: reviews.find((review) => review.id === id).truth }));
    await service.post(`jobs/${id}/answers`, { answers });
  }
  const tab = await Tab.open(browser, service.gateway.url, { width: 1100, height: 600, deviceScaleFactor: 1.5 });
  await tab.visit(`/#/jobs/${id}`);
  await tab.page.screenshot({ path: "docs/review.png", fullPage: true });
  await tab.close();
} finally {
  await Promise.all([browser.close(), service.stop()]);
}
