"""`pycuda.driver`'s streams and events."""

from typing import Self

from workbench.programs.pycuda.serving import Resource, call


class Stream(Resource):
    def __init__(self, flags: int = 0) -> None:
        super().__init__()
        self.handle = call("Stream", "cuStreamCreate", lambda session: session.streams.create(flags))

    def synchronize(self) -> None:
        call("synchronize", "cuStreamSynchronize", lambda session: session.streams.synchronize(handle_of(self)))

    def is_done(self) -> bool:
        self.synchronize()
        return True

    def wait_for_event(self, event: "Event") -> None:
        call("wait_for_event", "cuStreamWaitEvent", lambda on: on.events.make_wait(handle_of(self), handle_of(event)))


class Event(Resource):
    def __init__(self, flags: int = 0) -> None:
        super().__init__()
        self.handle = call("Event", "cuEventCreate", lambda session: session.events.create(flags))

    def record(self, stream: Stream | None = None) -> Self:
        call("record", "cuEventRecord", lambda session: session.events.record(handle_of(self), handle_of(stream)))
        return self

    def synchronize(self) -> Self:
        call("synchronize", "cuEventSynchronize", lambda session: session.events.synchronize(handle_of(self)))
        return self

    def query(self) -> bool:
        self.synchronize()
        return True

    def time_till(self, end: "Event") -> float:
        return call("time_till", "cuEventElapsedTime", lambda on: on.events.elapsed_ms(handle_of(self), handle_of(end)))

    def time_since(self, start: "Event") -> float:
        return start.time_till(self)


def handle_of(resource: Stream | Event | None) -> int:
    if resource is None:
        return 0
    resource._check_owner()
    return resource.handle
