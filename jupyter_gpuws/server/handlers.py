"""The routes. docs/openapi.yaml describes them."""

from typing import Any

from jupyter_server.auth.decorator import authorized
from tornado import web

from jupyter_gpuws.errors import BadRequest, Unsupported
from jupyter_gpuws.server.base import Handler, authorized_to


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
        self.reply(await self.service.scans.list(self.path_argument(), *self.page_arguments()))


class ScansHandler(Handler):
    @web.authenticated
    @authorized_to("read")
    async def post(self) -> None:
        job = await self.service.rescan(self.body(path=str).get("path"))
        self.reply(job.describe(), 202)


class CachesHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.caches())


class TrashHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        ages = (self.days_argument("older_than"), self.days_argument("newer_than"))
        self.reply(await self.service.trash(*ages, *self.page_arguments()))


class CleanupsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(ids=list, confirm=bool, dry_run=bool)
        workspace = await self.service.workspace()
        work = workspace.cleanup(_ids(body), **body)
        job = self.service.start(workspace, work, changes_files=not body.get("dry_run"))
        self.reply(job.describe(), 202)


class RestorationsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        workspace = await self.service.workspace()
        work = workspace.restoration(_ids(self.body(ids=list)), in_roots=True)
        self.reply(self.service.start(workspace, work, changes_files=True).describe(), 202)


class DeletionsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(path=str, id=str)
        if not body.get("path"):
            raise BadRequest("path must name the file or folder to delete.")
        workspace = await self.service.workspace()
        work = workspace.deletion(body["path"], body.get("id"))
        self.reply(self.service.start(workspace, work, changes_files="id" in body).describe(), 202)


class HistoryHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        _, limit = self.page_arguments()
        self.reply(await self.service.history(limit))


class JobHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self, job_id: str) -> None:
        self.reply(self.service.jobs.get(job_id).describe())

    @web.authenticated
    @authorized_to("read")
    async def delete(self, job_id: str) -> None:
        job = self.service.jobs.get(job_id)
        # Whoever may start a job may stop it.
        if job.changes_files and not await self.may("write"):
            raise web.HTTPError(403, "User is not authorized to write on resource: gpuws.")
        await job.cancel()
        self.reply(job.describe())


class GpuHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(await self.service.gpus.get())


class VersionsHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        if self.get_query_argument("kernel", ""):
            raise Unsupported(
                "Only the server's own Python can be read. Run %gpuinfo in the kernel."
            )
        self.reply(await self.service.versions.get())


def _ids(body: dict[str, Any]) -> list[object]:
    if not body.get("ids"):
        raise BadRequest("ids must list the items.")
    return list(body.pop("ids"))


ROUTES: list[tuple[str, type[Handler]]] = [
    ("workspace", WorkspaceHandler),
    ("disk", DiskHandler),
    ("scans", ScansHandler),
    ("caches", CachesHandler),
    ("trash", TrashHandler),
    ("cleanups", CleanupsHandler),
    ("restorations", RestorationsHandler),
    ("deletions", DeletionsHandler),
    ("history", HistoryHandler),
    ("jobs/([^/]+)", JobHandler),
    ("gpu", GpuHandler),
    ("versions", VersionsHandler),
]
