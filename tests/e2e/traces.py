"""Made-up machines for `tidemark placement`."""

import random

MONDAY = 1_767_571_200


def write_traces(parent, days=2, step=900, machines=12):
    """A third are idle, a third steady, and a third switch between idle and full."""
    folder, noise, names = (
        parent / "machines",
        random.Random(1),
        [f"vm{n}" for n in range(machines)],
    )
    folder.mkdir()
    busy, cpu, memory = [False] * machines, [], []
    for time in range(MONDAY, MONDAY + days * 86400, step):
        busy = [state != (noise.random() < (0.3 if state else 0.15)) for state in busy]
        cores = [
            (0.1, 1.5, 0.2 + 7 * busy[n])[n % 3] * noise.uniform(0.9, 1.1) for n in range(machines)
        ]
        cpu.append([time, *(round(one, 3) for one in cores)])
        memory.append([time, *(round(500 + 700 * one) for one in cores)])
    sizes = [[name, 8, 16384] for name in names]
    tables = {
        "cpu_cores": [["timestamp", *names], *cpu],
        "memory_mib": [["timestamp", *names], *memory],
        "sizes": [["name", "cores", "memory_mib"], *sizes],
    }
    for name, rows in tables.items():
        (folder / f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder
