"""Drives `heddle debug --dap` with the client of the package dap-python.

Usage: editor.py HEDDLE KERNEL.cl ARGUMENT...
"""

import subprocess
import sys

from dap import Client
from pydantic import ValidationError

heddle, source, *arguments = sys.argv[1:]
adapter = subprocess.Popen(
    [heddle, "debug", "--dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)
client = Client("heddle")
arrived = []


def take_in(data: bytes) -> None:
    try:
        for message in client.receive(data):
            arrived.append(message)
    except ValidationError as error:
        # The client checks the empty body of an acknowledgement as if it were a whole response.
        if [problem["loc"] for problem in error.errors()][:1] != [("seq",)]:
            raise
        take_in(b"")


def until(kind: str):
    """Sends what the client has queued, and returns the next message of that class."""
    assert adapter.stdin and adapter.stdout
    adapter.stdin.write(client.send())
    adapter.stdin.flush()
    while True:
        while arrived:
            message = arrived.pop(0)
            if type(message).__name__ == kind:
                return message
            assert type(message).__name__ != "ErrorResponse", message
        data = adapter.stdout.read1()
        assert data, f"the adapter ended before {kind}"
        take_in(data)


def top_frame(reason: str):
    stop = until("StoppedEvent")
    assert stop.reason == reason, stop
    client.stack_trace(stop.threadId)
    return stop.threadId, until("StackTraceResponse").stackFrames[0]


def variables(reference: int):
    client.variables(reference)
    return {one.name: one for one in until("VariablesResponse").variables}


until("Initialized")
client.send_request("launch", {"args": [source, *arguments]})
until("InitializedEvent")
client.set_breakpoints({"path": source}, [{"line": 14, "condition": "i == 6"}])
assert until("SetBreakpointsResponse").breakpoints[0].verified
client.configuration_done()
thread, frame = top_frame("breakpoint")
assert (frame.name, frame.line, frame.source.path) == ("k", 14, source), frame

client.threads()
names = {one.id: one.name for one in until("ThreadsResponse").threads}
assert len(names) == 4 and names[thread] == "warp 1 (items 4 to 7)", names
client.scopes(frame.id)
own, lanes = until("ScopesResponse").scopes
found = variables(own.variablesReference)
assert found["x"].value == "118", found
assert variables(found["p"].variablesReference)["b"].value == "{1.5, 2.5}"
assert variables(lanes.variablesReference)["i"].value == "{4, 5, 6, 7}"
client.evaluate("tile[i] + 1", frame_id=frame.id)
assert until("EvaluateResponse").result == "7"
client.evaluate("info mask", context="repl")
assert "active        1111" in until("EvaluateResponse").result
client.evaluate("nothing", frame_id=frame.id)
assert "no variable" in until("ErrorResponse").message

client.next(thread)
assert top_frame("step")[1].line == 16
client.step_back(thread)
assert top_frame("step")[1].line == 14
client.continue_(thread)
assert until("ExitedEvent").exitCode == 0
client.disconnect()
adapter.communicate(client.send())
assert adapter.wait() == 0
