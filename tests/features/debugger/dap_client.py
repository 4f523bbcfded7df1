"""Debugs a sketch through dap-python, a client that validates each message. Prints what it sees."""

import os
import subprocess
import sys

from dap import Client
from dap.base import ErrorResponse, Response
from dap.events import OutputEvent

# dap-python 0.5 checks the body of an empty response as if it were the whole message.
for kind in Response.__subclasses__():
    if kind is not ErrorResponse:
        kind.model_validate = lambda _, kind=kind: kind.model_construct()

kiln = subprocess.Popen(
    [sys.argv[1], "debug", "--dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)
client, inbox = Client("kiln"), []


def wait(kind):
    kiln.stdin.write(client.send())
    kiln.stdin.flush()
    while True:
        while not inbox:
            data = os.read(kiln.stdout.fileno(), 1 << 16)
            assert data, "the adapter has ended"
            inbox.extend(client.receive(data))
        message = inbox.pop(0)
        if isinstance(message, OutputEvent):
            print("output:", message.output, end="")
        if isinstance(message, ErrorResponse):
            print("error:", message.message)
            return None
        if type(message).__name__ == kind:
            return message


def ask(command, response, **arguments):
    client.send_request(command, arguments)
    return wait(response)


def move(command):
    client.send_request(command, {"threadId": 1})
    return show_stop()


def show_stop():
    reason = wait("StoppedEvent").reason
    frames = ask("stackTrace", "StackTraceResponse", threadId=1).stackFrames
    print(reason, *(f"{frame.name}:{frame.line}" for frame in frames))
    return frames


def show_variables(reference):
    variables = ask("variables", "VariablesResponse", variablesReference=reference).variables
    print(*(f"{each.type} {each.name} = {each.value};" for each in variables))
    return variables


wait("InitializedEvent")
client.send_request("launch", {"program": "main.lua", "item": [2]})
source = {"path": os.path.abspath("sums.cl")}
wanted = [{"line": 8, "condition": "k == 1"}, {"line": 8, "condition": "k +"}, {"line": 99}]
for each in ask("setBreakpoints", "SetBreakpointsResponse", source=source, breakpoints=wanted).breakpoints:
    print("breakpoint", each.line, each.verified)
client.send_request("configurationDone", {})
frames = show_stop()
print(frames[0].source.path == source["path"], ask("threads", "ThreadsResponse").threads[0].name)
scopes = ask("scopes", "ScopesResponse", frameId=frames[0].id).scopes
variables = show_variables(scopes[0].variablesReference)
show_variables(next(each for each in variables if each.name == "sum").variablesReference)
print(ask("evaluate", "EvaluateResponse", expression="sum.y + k", frameId=frames[0].id).result)
ask("evaluate", "EvaluateResponse", expression="nope", frameId=frames[0].id)
frames = move("stepIn")
print(ask("source", "SourceResponse", sourceReference=frames[0].source.sourceReference).content[:20])
for command in "stepOut next stepBack reverseContinue".split():
    move(command)
client.send_request("evaluate", {"expression": "item 3", "context": "repl"})
show_stop()
ask("setVariable", "SetVariableResponse", variablesReference=1, name="k", value="1")
move("continue")
move("continue")
client.send_request("continue", {"threadId": 1})
wait("TerminatedEvent")
ask("disconnect", "Disconnected")
print("status", kiln.wait())
