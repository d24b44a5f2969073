// From a classifier's output to adapted labels: npx tsx examples/client.mts examples/reviews.jsonl

import { readFile } from "node:fs/promises";

interface Job {
  id: string;
  status: "queued" | "running" | "succeeded" | "failed" | "canceled";
  error: { detail: string } | null;
}

interface Page {
  results: { id: string | number; label: string; original_label: string }[];
  next: string | null;
}

const { RELABEL_URL = "http://127.0.0.1:8080", RELABEL_KEY = "" } = process.env;

async function call<Answer>(path: string, body?: unknown): Promise<Answer> {
  const response = await fetch(RELABEL_URL + path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${RELABEL_KEY}`, "Content-Type": "application/json", Prefer: "wait=60" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Answer;
}

// Each line holds a text and the classifier's `scores`, in whatever form the classifier gave them.
const lines = (await readFile(process.argv[2] ?? "examples/reviews.jsonl", "utf8")).trim().split("\n");
const documents = lines.map((line): unknown => JSON.parse(line));

let job = await call<Job>("/v1/jobs", { documents });
while (job.status === "queued" || job.status === "running") job = await call<Job>(`/v1/jobs/${job.id}`);
if (job.status !== "succeeded") throw new Error(job.error?.detail ?? job.status);

let next: string | null = null;
do {
  const page: Page = await call(`/v1/jobs/${job.id}/results?changed=true${next ? `&cursor=${next}` : ""}`);
  for (const row of page.results) console.log(`${row.id}: ${row.original_label} -> ${row.label}`);
  next = page.next;
} while (next);
