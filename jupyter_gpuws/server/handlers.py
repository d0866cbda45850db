"""The routes. docs/openapi.yaml describes them."""

from typing import Any

from jupyter_server.auth.decorator import authorized
from tornado import web

from jupyter_gpuws.errors import BadRequest
from jupyter_gpuws.server.base import Handler, authorized_to

_LONGEST_SNOOZE_MINUTES = 24 * 60


class WorkspaceHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        described = await self.service.describe(may_write=await self.may("write"))
        self.reply(described | {"disk_full": await self.service.rescue.disk_full()})


class DiskHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        path, or_outline = self.path_argument(), self.flag_argument("outline")
        self.reply(await self.service.disk(path, *self.page_arguments(), or_outline))


class DiskListsHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        top, days = self.number_argument("limit", 20, 1000), self.days_argument("days")
        self.reply(
            await self.service.scans.lists(self.path_argument(), top, 1 if days is None else days)
        )


class DiskMapHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.scans.map(self.path_argument()))


class ScansHandler(Handler):
    @web.authenticated
    @authorized_to("read")
    async def post(self) -> None:
        body = self.body(path=str, quick=bool)
        job = await self.service.rescan(body.get("path"), body.get("quick", False))
        self.reply(job.describe(), 202)


class CachesHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.cleanups.caches())


class TrashHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        ages = (self.days_argument("older_than"), self.days_argument("newer_than"))
        self.reply(await self.service.cleanups.trash(*ages, *self.page_arguments()))


class CleanupsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(ids=list, confirm=bool, dry_run=bool)
        cleaning = await self.service.cleanups.cleaning()
        work = cleaning.cleanup(_ids(body), **body)
        job = self.service.cleanups.start(cleaning, work, changes_files=not body.get("dry_run"))
        self.reply(job.describe(), 202)


class RestorationsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        cleaning = await self.service.cleanups.cleaning()
        work = cleaning.restoration(_ids(self.body(ids=list)), in_roots=True)
        self.reply(self.service.cleanups.start(cleaning, work, changes_files=True).describe(), 202)


class DeletionsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(path=str, id=str)
        if not body.get("path"):
            raise BadRequest("path must name the file or folder to delete.")
        cleaning = await self.service.cleanups.cleaning()
        work = cleaning.deletion(body["path"], body.get("id"))
        self.reply(
            self.service.cleanups.start(cleaning, work, changes_files="id" in body).describe(), 202
        )


class HistoryHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        _, limit = self.page_arguments()
        self.reply(await self.service.cleanups.history(limit))


class JobHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self, job_id: str) -> None:
        self.reply(self.service.jobs.get(job_id).describe())

    @web.authenticated
    @authorized_to("read")
    async def delete(self, job_id: str) -> None:
        job = self.service.jobs.get(job_id)
        if not await self.may(job.needs):
            raise web.HTTPError(403, f"User is not authorized to {job.needs} on resource: gpuws.")
        await job.cancel()
        self.reply(job.describe())


class GpuHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.gpus.get(self.kernel_argument()))


class GpuHistoryHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply({"gpus": self.service.gpus.history.series()})


class ReleasesHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(action=str, kernel_id=str, pid=int, started_at=float)
        action = body.pop("action", None)
        (await self.service.workspace()).require_writable()
        if action == "end" and body.keys() == {"pid", "started_at"}:
            self.reply(await self.service.gpus.end_process(**body))
        elif action in ("stop", "restart") and body.keys() == {"kernel_id"}:
            if not await self.may("write", "kernels"):
                raise web.HTTPError(403, "User is not authorized to write on resource: kernels.")
            self.reply(await self.service.gpus.release_kernel(**body, restart=action == "restart"))
        else:
            raise BadRequest(
                "action must be stop or restart, with kernel_id; or end, with pid and started_at."
            )


class LimitHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.limit())


class AllowanceHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.allowance())


class SnoozesHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        minutes = self.body(minutes=float).get("minutes", -1)
        if not 0 <= minutes <= _LONGEST_SNOOZE_MINUTES:
            raise BadRequest(f"minutes must be from 0 to {_LONGEST_SNOOZE_MINUTES}.")
        self.service.idle.snooze(minutes * 60)
        self.reply(self.service.idle.describe())


class VersionsHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        versions, _ = await self.service.doctor.examine(self.kernel_argument())
        self.reply(versions)


class FindingsHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        _, diagnosis = await self.service.doctor.examine(self.kernel_argument())
        self.reply(diagnosis)


class ReportHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply({"markdown": await self.service.doctor.report(self.kernel_argument())})


class DeepChecksHandler(Handler):
    @web.authenticated
    @authorized_to("execute")
    async def post(self) -> None:
        job = await self.service.doctor.check_deeply(self.body(kernel=str).get("kernel"))
        self.reply(job.describe(), 202)


class ExplainHandler(Handler):
    largest_body = 24 * 2**20  # JSON's escapes make a text longer
    too_large = "The text is larger than 10 MiB. Send the part around the error."

    @web.authenticated
    @authorized_to("read")
    async def post(self) -> None:
        body = self.body(text=str, kernel=str)
        if "text" not in body:
            raise BadRequest("text must hold the error, log or file to explain.")
        self.reply(await self.service.doctor.explain(body["text"], body.get("kernel")))


def _ids(body: dict[str, Any]) -> list[object]:
    if not body.get("ids"):
        raise BadRequest("ids must list the items.")
    return list(body.pop("ids"))


ROUTES: list[tuple[str, type[Handler]]] = [
    ("workspace", WorkspaceHandler),
    ("disk-lists", DiskListsHandler),
    ("disk-map", DiskMapHandler),
    ("disk", DiskHandler),
    ("limit", LimitHandler),
    ("scans", ScansHandler),
    ("caches", CachesHandler),
    ("trash", TrashHandler),
    ("cleanups", CleanupsHandler),
    ("restorations", RestorationsHandler),
    ("deletions", DeletionsHandler),
    ("history", HistoryHandler),
    ("jobs/([^/]+)", JobHandler),
    ("gpu", GpuHandler),
    ("gpu-history", GpuHistoryHandler),
    ("releases", ReleasesHandler),
    ("allowance", AllowanceHandler),
    ("snoozes", SnoozesHandler),
    ("versions", VersionsHandler),
    ("findings", FindingsHandler),
    ("report", ReportHandler),
    ("deep-checks", DeepChecksHandler),
    ("explain", ExplainHandler),
]
