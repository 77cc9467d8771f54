"""The site's own Python, with no page around it."""

import json

_START = """async () => {
    const files = {};
    for (const name of Object.keys(await (await fetch("files.json")).json())) {
        files[name] = new Uint8Array(await (await fetch(name)).arrayBuffer());
    }
    const worker = new Worker("worker.js", { type: "module" });
    window.send = (message) => new Promise((resolve) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.postMessage(message);
    });
    return send({ files });
}"""


def start(page, site):
    """Returns a function that runs a cell of a chapter, and gives the worker's reply."""
    page.goto(f"{site}/_static/exercises/NOTICES.txt")
    started = page.evaluate(_START)
    assert "reply" in started, started

    def run(chapter, label, source, work=None):
        request = {"action": "run", "chapter": chapter, "label": label, "source": source}
        message = {"request": json.dumps(request | {"work": work or {}})}
        answer = page.evaluate("(message) => send(message)", message)
        assert "reply" in answer, answer
        return json.loads(answer["reply"])

    return run
