"""The routes. docs/openapi.yaml describes them."""

from jupyter_server.auth.decorator import authorized
from tornado import web

from jupyter_gpuws.errors import BadRequest, Unsupported
from jupyter_gpuws.server.base import Handler, authorized_to


class WorkspaceHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.reply(self.service.describe(may_write=await self.may("write")))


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
        self.reply((await self.service.inventory.get()).caches)


class TrashHandler(Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        offset, limit = self.page_arguments()
        self.reply((await self.service.inventory.get()).trash(offset, limit))


class CleanupsHandler(Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        body = self.body(ids=list, confirm=bool, dry_run=bool)
        if not body.get("ids"):
            raise BadRequest("ids must list the items to clean.")
        self.reply((await self.service.clean(**body)).describe(), 202)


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


ROUTES: list[tuple[str, type[Handler]]] = [
    ("workspace", WorkspaceHandler),
    ("disk", DiskHandler),
    ("scans", ScansHandler),
    ("caches", CachesHandler),
    ("trash", TrashHandler),
    ("cleanups", CleanupsHandler),
    ("jobs/([^/]+)", JobHandler),
    ("gpu", GpuHandler),
    ("versions", VersionsHandler),
]
