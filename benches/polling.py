"""How soon a status is answered while every core is solving: python -m benches.polling [--seconds S] [--pause S]

Needs numpy. The clients run on the same cores as the service, so their own delays count too.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import time
from collections import Counter
from pathlib import Path

from benches.service import JSON, Service, serve
from benches.speed.batches import batch

CLIENTS = 64
# Two run at a time, and the others take their places at once.
JOBS_AT_HAND = 4


def cpu_seconds(service: Service) -> float:
    user, system = Path(f"/proc/{service.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def keep_solving(service: Service, body: bytes, newest: list[str], deadline: float) -> None:
    while time.monotonic() < deadline:
        job = json.loads(await asyncio.to_thread(service.fetch, "POST", "/v1/jobs", body, Content_Type=JSON))
        newest[:] = [job["id"]]
        await asyncio.to_thread(service.fetch, "GET", f"/v1/jobs/{job['id']}", Prefer="wait=60")


async def poll(port: int, newest: list[str], offset: float, pause: float, deadline: float) -> list[tuple[int, float]]:
    """One client on one connection: the status and the seconds of each of its requests."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.sleep(offset)
    answers = []
    while (started := time.monotonic()) < deadline:
        writer.write(f"GET /v1/jobs/{newest[0]} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        answers.append((int(head.split()[1]), time.monotonic() - started))
        await asyncio.sleep(pause)
    writer.close()
    return answers


async def measure(service: Service, body: bytes, seconds: float, pause: float) -> None:
    newest: list[str] = []
    solving = asyncio.gather(
        *(keep_solving(service, body, newest, time.monotonic() + seconds + 1) for _ in range(JOBS_AT_HAND))
    )
    while not newest and not solving.done():
        await asyncio.sleep(0.01)
    cpu_before, deadline = cpu_seconds(service), time.monotonic() + seconds
    clients = (poll(service.port, newest, pause * n / CLIENTS, pause, deadline) for n in range(CLIENTS))
    answers = [answer for client in await asyncio.gather(*clients) for answer in client]
    cores = (cpu_seconds(service) - cpu_before) / seconds
    await solving

    statuses = Counter(status for status, _ in answers)
    percentiles = statistics.quantiles((1000 * latency for _, latency in answers), n=100)
    print(f"{CLIENTS} clients, {len(answers) / seconds:.0f} requests a second; the service kept {cores:.2f} cores busy")
    print(f"p50 {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms; statuses {dict(statuses)}")
    if set(statuses) != {200}:
        raise SystemExit("a request failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--pause", type=float, default=0.05, help="between a client's requests")
    arguments = parser.parse_args()
    body = json.dumps(batch("topics")).encode()
    with serve() as service:
        asyncio.run(measure(service, body, arguments.seconds, arguments.pause))


if __name__ == "__main__":
    main()
