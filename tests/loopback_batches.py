"""OpenAI's, Azure's and Anthropic's batch services, on top of the loopback server's scripts."""

import itertools
import json
import random
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes

from aiohttp import web

from tests.loopback import Loopback, Request
from tests.protocols import payload

_ROUTE = re.compile(r"(?:/v1|/openai)/(files|batches|messages/batches)(?:/([^/]+))?(?:/(\w+))?$")


@dataclass
class Job:
    id: str
    # Each request's body, by its custom id.
    bodies: dict
    # Empty for Anthropic, which takes no file.
    created_with: dict
    at: float = field(default_factory=time.time)
    looks: int = 0
    is_cancelled: bool = False
    # "completed", "expired", "cancelled" or "failed", once it has ended.
    end: str | None = None
    # Each request's HTTP status and body, or None if it was never run.
    results: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    error: dict | None = None


class BatchLoopback(Loopback):
    """`requests` holds those that came directly, and `batched` those that were run in a job."""

    def __init__(self):
        self.jobs, self.files, self.batched, self.deleted_jobs = {}, {}, [], set()
        # A job ends when it has been looked at so many times.
        self.looks_to_end = 1
        # Whether a request is run before its job expires, or is cancelled.
        self.is_run = lambda request: True
        # The error that fails a whole OpenAI job, if any.
        self.job_error = lambda job: None
        # Called with each step, such as "POST batches", once it is done. It may give a status.
        self.after = lambda step: None
        self._numbers = itertools.count(1)
        super().__init__()

    def submitted(self):
        """The custom id of every request in every job."""
        return [key for job in self.jobs.values() for key in job.bodies]

    async def _answer(self, http):
        if not (route := _ROUTE.match(http.path)):
            return await super()._answer(http)
        kind, name, action = route.groups()
        if not any(map(http.headers.get, ("Authorization", "api-key", "x-api-key"))):
            return _error(401, "No key.")
        known = self.files if kind == "files" else self.jobs.keys() - self.deleted_jobs
        if name and name not in known:
            return _error(404, f"No such object: {name}.")
        handle = self._file if kind == "files" else self._job
        reply = handle(http, await http.content.read(), kind == "messages/batches", name, action)
        step = " ".join(filter(None, [http.method, kind.split("/")[-1], name and "ID", action]))
        if status := self.after(step):
            return _error(status, "The service failed.")
        return web.Response(body=reply) if isinstance(reply, bytes) else web.json_response(reply)

    def _file(self, http, body, _, name, action):
        if http.method == "POST":
            head = f"Content-Type: {http.headers['Content-Type']}\r\n\r\n".encode()
            [part] = [
                each for each in message_from_bytes(head + body).walk() if each.get_filename()
            ]
            name = self._new_file(part.get_filename(), part.get_payload(decode=True), "batch")
        elif http.method == "DELETE":
            del self.files[name]
            return {"id": name, "object": "file", "deleted": True}
        elif not name:
            return _page([described for described, _ in self.files.values()])
        return self.files[name][action == "content"]

    def _new_file(self, filename, content, purpose):
        name = f"file-{next(self._numbers)}"
        described = {"id": name, "object": "file", "filename": filename, "purpose": purpose}
        described |= {"bytes": len(content), "created_at": int(time.time()), "status": "processed"}
        self.files[name] = (described, content)
        return name

    def _job(self, http, body, is_anthropic, name, action):
        describe = self._anthropic_job if is_anthropic else _openai_job
        if not name and http.method == "GET":
            jobs = [job for job in self.jobs.values() if bool(job.created_with) != is_anthropic]
            return _page([describe(job) for job in jobs[::-1] if job.id not in self.deleted_jobs])
        if not name:
            return describe(self._new_job(json.loads(body), is_anthropic))
        job = self.jobs[name]
        if http.method == "DELETE":
            self.deleted_jobs.add(name)
            return {"id": name, "message_batch_id": name, "type": "message_batch_deleted"}
        if action == "results":
            return _lines(_anthropic_result(job, key) for key in job.results)
        if action == "cancel":
            job.is_cancelled = True
        elif not job.end:
            job.looks += 1
            if job.is_cancelled or job.looks >= self.looks_to_end:
                self._end(job)
        return describe(job)

    def _new_job(self, given, is_anthropic):
        if is_anthropic:
            lines, given = given["requests"], {}
        else:
            lines = list(map(json.loads, self.files[given["input_file_id"]][1].splitlines()))
            assert {(line["method"], line["url"]) for line in lines} == {
                ("POST", given["endpoint"])
            }
            assert len({line["body"]["model"] for line in lines}) == 1
        bodies = {line["custom_id"]: line["params" if is_anthropic else "body"] for line in lines}
        assert len(bodies) == len(lines)
        assert all(re.fullmatch(r"[\w-]{1,64}", key) for key in bodies)
        job = Job(f"batch_{next(self._numbers)}", bodies, given)
        self.jobs[job.id] = job
        return job

    def _end(self, job):
        job.error = job.created_with and self.job_error(job)
        if job.error:
            job.end = "failed"
            return
        keys = list(job.bodies)
        random.Random(0).shuffle(keys)
        job.results = {key: self._result(job, job.bodies[key]) for key in keys}
        has_expired = None in job.results.values()
        job.end = "cancelled" if job.is_cancelled else "expired" if has_expired else "completed"
        if job.created_with:
            for name, is_output in (("output_file_id", True), ("error_file_id", False)):
                mine = [key for key in keys if _has_succeeded(job.results[key]) == is_output]
                if mine:
                    content = _lines(_openai_result(job, key) for key in mine)
                    job.files[name] = self._new_file(f"{job.id}.jsonl", content, "batch_output")

    def _result(self, job, body):
        path = job.created_with.get("endpoint", "/v1/messages")
        request = Request(path, body, {}, time.monotonic())
        if not self.is_run(request):
            return None
        self.batched.append(request)
        reply = self._next_reply(request)
        return reply.status, payload(request, reply)

    def _anthropic_job(self, job):
        kinds = [_anthropic_result(job, key)["result"]["type"] for key in job.results]
        counts = {
            kind: kinds.count(kind) for kind in ("succeeded", "errored", "canceled", "expired")
        }
        status = "ended" if job.end else "canceling" if job.is_cancelled else "in_progress"
        return {
            "id": job.id,
            "type": "message_batch",
            "processing_status": status,
            "request_counts": {**counts, "processing": len(job.bodies) - len(kinds)},
            "created_at": datetime.fromtimestamp(job.at, UTC).isoformat(),
            "expires_at": datetime.fromtimestamp(job.at + 86_400, UTC).isoformat(),
            "results_url": job.end and f"{self.url}/messages/batches/{job.id}/results",
        }


def _openai_job(job):
    done = sum(map(_has_succeeded, job.results.values()))
    counts = {"total": len(job.bodies), "completed": done, "failed": len(job.results) - done}
    return {
        **job.created_with,
        **job.files,
        "id": job.id,
        "object": "batch",
        "created_at": int(job.at),
        "status": job.end or ("cancelling" if job.is_cancelled else "in_progress"),
        "request_counts": counts,
        "errors": {"object": "list", "data": [job.error]} if job.error else None,
    }


def _openai_result(job, key):
    line = {"id": f"batch_req_{key}", "custom_id": key, "response": None, "error": None}
    if job.results[key] is None:
        return line | {"error": {"code": f"batch_{job.end}", "message": "It was not run."}}
    status, body = job.results[key]
    return line | {"response": {"status_code": status, "request_id": key, "body": body}}


def _anthropic_result(job, key):
    status, body = job.results[key] or (None, None)
    if status is None:
        result = {"type": "canceled" if job.is_cancelled else "expired"}
    elif status == 200:
        result = {"type": "succeeded", "message": body}
    else:
        result = {"type": "errored", "error": body}
    return {"custom_id": key, "result": result}


def _has_succeeded(result):
    return result is not None and result[0] == 200


def _page(items):
    ends = {"first_id": items[0]["id"], "last_id": items[-1]["id"]} if items else {}
    return {"object": "list", "data": items, "has_more": False, **ends}


def _lines(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def _error(status, message):
    return web.json_response({"error": {"type": "api_error", "message": message}}, status=status)
