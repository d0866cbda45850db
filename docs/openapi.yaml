openapi: 3.1.0
info:
  title: jupyter-gpuws
  version: "1"
  description: >-
    Every operation needs Jupyter's authentication, and authorization on the resource `gpuws`.
    Sizes are bytes, times are Unix seconds, and unknown is null. A byte of a name that is not
    UTF-8 is written as a lone surrogate (`\udc80` to `\udcff`), and sent back in a query as that
    byte, percent-encoded. Later releases may add fields.
servers:
  - url: "{base_url}gpuws/v1"
    variables: { base_url: { default: / } }
security:
  - token: []
paths:
  /workspace:
    get:
      summary: The roots, and whether this caller may delete (read)
      responses:
        "200":
          description: The workspace
          content: { application/json: { schema: { $ref: "#/components/schemas/Workspace" } } }
        default: { $ref: "#/components/responses/Error" }
  /disk-lists:
    get:
      summary: A folder's largest files, fullest folders and growth, from the latest scan (read)
      parameters:
        - { name: path, in: query, description: As for `disk`., schema: { type: string } }
        - name: limit
          in: query
          description: The length of each list.
          schema: { type: integer, minimum: 0, maximum: 1000, default: 20 }
        - name: days
          in: query
          description: Compare with the latest scan this much older, or else the oldest that is kept.
          schema: { type: number, minimum: 0, exclusiveMaximum: 100000, default: 1 }
      responses:
        "200":
          description: The lists, each with the largest first. Partial while a first scan runs.
          content: { application/json: { schema: { $ref: "#/components/schemas/DiskLists" } } }
        default: { $ref: "#/components/responses/Error" }
  /disk-map:
    get:
      summary: A folder of the latest scan, nested, for a treemap (read)
      parameters:
        - { name: path, in: query, description: As for `disk`., schema: { type: string } }
      responses:
        "200":
          description: Entries of at least 0.1% of the folder; at most 2000, and 32 levels deep
          content: { application/json: { schema: { $ref: "#/components/schemas/MapNode" } } }
        default: { $ref: "#/components/responses/Error" }
  /disk:
    get:
      summary: One folder or file of the latest scan; starts a scan if there is none (read)
      parameters:
        - name: path
          in: query
          description: Absolute, or relative to the first root. No `..` and no symlink.
          schema: { type: string }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - name: outline
          in: query
          description: Accept an outline, if the folder's files take more than a moment to look up.
          schema: { type: boolean, default: false }
      responses:
        "200":
          description: Its figures, and a page of its children, largest first
          content: { application/json: { schema: { $ref: "#/components/schemas/Disk" } } }
        default: { $ref: "#/components/responses/Error" }
  /limit:
    get:
      summary: How much room the first root has, without a scan (read)
      responses:
        "200":
          description: Its limit, at most a minute old
          content: { application/json: { schema: { $ref: "#/components/schemas/DiskLimit" } } }
        default: { $ref: "#/components/responses/Error" }
  /scans:
    post:
      summary: Scan again, or join the scan that is running (read)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                path: { type: string, description: Scan only the root that holds this path. }
                quick: { type: boolean, description: Check only what changed since the last scan. }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /caches:
    get:
      summary: Everything that cleanup knows, Trash included (read)
      responses:
        "200":
          description: The items, largest first
          content: { application/json: { schema: { $ref: "#/components/schemas/Caches" } } }
        default: { $ref: "#/components/responses/Error" }
  /trash:
    get:
      summary: What is in the Trash of every volume (read)
      parameters:
        - name: older_than
          in: query
          description: Only items trashed at least so many days ago. One without a date has no age.
          schema: { type: number, minimum: 0, exclusiveMaximum: 100000 }
        - name: newer_than
          in: query
          description: Only items trashed less than so many days ago.
          schema: { type: number, minimum: 0, exclusiveMaximum: 100000 }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The totals, and a page of the items, largest first
          content: { application/json: { schema: { $ref: "#/components/schemas/Trash" } } }
        default: { $ref: "#/components/responses/Error" }
  /cleanups:
    post:
      summary: Delete items by id (write)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [ids]
              properties:
                ids: { $ref: "#/components/schemas/Ids" }
                confirm: { type: boolean, description: Needed for items that are not `safe`. }
                dry_run: { type: boolean }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /restorations:
    post:
      summary: Put Trash items back, inside the roots and never over something (write)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [ids]
              properties:
                ids: { $ref: "#/components/schemas/Ids" }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /deletions:
    post:
      summary: Delete a file or folder of the user's own, for good (write)
      description: >-
        Without `id` nothing is deleted: the job's result is a dry run with one item. Sending that
        item's id deletes it, unless it has changed. A refusal fails the job, with a message.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [path]
              properties:
                path: { type: string, minLength: 1 }
                id: { type: string }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /history:
    get:
      summary: What was deleted and restored (read)
      parameters: [$ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: The newest first
          content: { application/json: { schema: { $ref: "#/components/schemas/History" } } }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}:
    get:
      summary: A job; the last 100 that ended are kept (read)
      parameters: [$ref: "#/components/parameters/job"]
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Cancel a job (read; also the permission that started it)
      parameters: [$ref: "#/components/parameters/job"]
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /gpu:
    get:
      summary: The GPUs and their processes (read)
      parameters: [$ref: "#/components/parameters/kernel"]
      responses:
        "200":
          description: Their state, which may be that there are none
          content: { application/json: { schema: { $ref: "#/components/schemas/GpuStatus" } } }
        default: { $ref: "#/components/responses/Error" }
  /gpu-history:
    get:
      summary: The samples of the last ten minutes; there are none while nobody asks (read)
      responses:
        "200":
          description: For each GPU, three lists that run in step
          content: { application/json: { schema: { $ref: "#/components/schemas/GpuHistory" } } }
        default: { $ref: "#/components/responses/Error" }
  /releases:
    post:
      summary: Stop or restart a kernel (write; also write on `kernels`), or end an orphan (write)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - type: object
                  additionalProperties: false
                  required: [action, kernel_id]
                  properties:
                    action: { enum: [stop, restart] }
                    kernel_id: { type: string }
                - type: object
                  additionalProperties: false
                  required: [action, pid, started_at]
                  properties:
                    action: { const: end }
                    pid: { type: integer }
                    started_at: { type: number, description: As `GET gpu` gave it. }
      responses:
        "200":
          description: It is done
          content: { application/json: { schema: { $ref: "#/components/schemas/Release" } } }
        default: { $ref: "#/components/responses/Error" }
  /allowance:
    get:
      summary: What this server costs, how idle its GPUs are, and its Slurm job (read)
      responses:
        "200":
          description: From what is already known; it starts no scan
          content: { application/json: { schema: { $ref: "#/components/schemas/Allowance" } } }
        default: { $ref: "#/components/responses/Error" }
  /snoozes:
    post:
      summary: Put off the idle action (write)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [minutes]
              properties:
                minutes:
                  type: number
                  minimum: 0
                  maximum: 1440
                  description: With 0, it only says that the user is there.
      responses:
        "200":
          description: Any warning is called off
          content: { application/json: { schema: { $ref: "#/components/schemas/Idleness" } } }
        default: { $ref: "#/components/responses/Error" }
  /versions:
    get:
      summary: The GPU stack of a kernel, read from files and /proc (read)
      parameters: [$ref: "#/components/parameters/kernel"]
      responses:
        "200":
          description: Each component, found or not
          content: { application/json: { schema: { $ref: "#/components/schemas/Versions" } } }
        default: { $ref: "#/components/responses/Error" }
  /findings:
    get:
      summary: What is wrong with a kernel's GPU stack (read)
      parameters: [$ref: "#/components/parameters/kernel"]
      responses:
        "200": { $ref: "#/components/responses/Diagnosis" }
        default: { $ref: "#/components/responses/Error" }
  /report:
    get:
      summary: Markdown for a forum post, without user and host names (read)
      parameters: [$ref: "#/components/parameters/kernel"]
      responses:
        "200":
          description: The report
          content:
            application/json:
              schema:
                type: object
                required: [markdown]
                properties: { markdown: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /deep-checks:
    post:
      summary: Run each framework of a kernel's environment, in a process of its own (execute)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                kernel: { type: [string, "null"] }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /explain:
    post:
      summary: The likely causes of an error text, log, job script or build file (read)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties:
                text: { type: string, description: At most 10 MiB. }
                kernel: { type: [string, "null"], description: Whose facts sharpen the answer. }
      responses:
        "200": { $ref: "#/components/responses/Diagnosis" }
        default: { $ref: "#/components/responses/Error" }
components:
  securitySchemes:
    token: { type: apiKey, in: header, name: Authorization, description: "`token TOKEN`" }
  parameters:
    offset:
      name: offset
      in: query
      schema: { type: integer, minimum: 0, maximum: 1000000000, default: 0 }
    limit:
      name: limit
      in: query
      schema: { type: integer, minimum: 0, maximum: 1000, default: 100 }
    job: { name: id, in: path, required: true, schema: { type: string } }
    kernel:
      name: kernel
      in: query
      description: A kernel's id. By default, the answer is for the server's own Python.
      schema: { type: string }
  responses:
    Diagnosis:
      description: The findings, the most likely first
      content: { application/json: { schema: { $ref: "#/components/schemas/Diagnosis" } } }
    Job:
      description: The job
      content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } }
    Error:
      description: >-
        400 a wrong request; 403 not allowed, read-only or outside the roots; 404 no such path or
        job; 413 a body that is too large; 501 not on this platform, or a remote kernel; 504 the
        disk is not answering.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
  schemas:
    Error:
      type: object
      required: [message]
      properties:
        message: { type: string }
    Problem:
      type: object
      required: [path, reason]
      properties:
        path: { type: string }
        reason: { type: string }
    Ids:
      type: array
      minItems: 1
      maxItems: 10000
      items: { type: string, pattern: "^[a-z0-9][a-z0-9-]{0,199}$" }
    Folders: { type: array, items: { type: string }, description: Whose sizes have changed. }
    Problems: { type: array, items: { $ref: "#/components/schemas/Problem" } }
    Workspace:
      type: object
      required: [version, home, server_root, shows_hidden, roots, read_only, problems, disk_full]
      properties:
        version: { type: string }
        home: { type: string }
        server_root: { type: string }
        shows_hidden: { type: boolean, description: Whether the file browser can show dot names. }
        roots: { type: array, items: { type: string } }
        read_only: { type: boolean, description: "By the setting, or for want of `write`." }
        problems: { type: array, items: { type: string }, description: Mistakes in the settings. }
        disk_full:
          type: [object, "null"]
          description: >-
            Set while home, Jupyter's runtime folder or the server's root takes no new data.
            Always null with the setting `rescue = False`.
          required: [path, reason]
          properties:
            path: { type: string, description: The folder that refused. }
            reason: { enum: [bytes, inodes, quota] }
    Allowance:
      type: object
      required: [now, cost, idle, job]
      properties:
        now: { type: number, description: The server's clock. }
        cost: { $ref: "#/components/schemas/Cost" }
        idle: { $ref: "#/components/schemas/Idleness" }
        job: { oneOf: [{ $ref: "#/components/schemas/SlurmJob" }, { type: "null" }] }
    Cost:
      type: object
      description: Estimates. An amount is null without its price.
      required:
        [currency, gpu_hourly_price, storage_monthly_price, running_seconds, running_cost,
         idle_seconds, idle_cost, storage_bytes, storage_monthly_cost]
      properties:
        currency: { type: string }
        gpu_hourly_price: { type: [number, "null"] }
        storage_monthly_price: { type: [number, "null"], description: Of one GiB. }
        running_seconds: { type: [number, "null"] }
        running_cost: { type: [number, "null"] }
        idle_seconds: { type: [number, "null"], description: All the time that the GPUs were idle. }
        idle_cost: { type: [number, "null"] }
        storage_bytes: { type: [integer, "null"], description: Of home at its last scan. }
        storage_monthly_cost: { type: [number, "null"] }
    Idleness:
      type: object
      required: [seconds, too_long, holders, action, action_in_seconds]
      properties:
        seconds: { type: [number, "null"], description: Null unless the GPUs are known to be idle. }
        too_long: { type: boolean, description: Whether that has reached `idle_minutes`. }
        holders: { type: array, items: { type: string }, description: Notebooks with GPU memory. }
        action: { enum: [stop-kernels, stop-server, command, null] }
        action_in_seconds: { type: [number, "null"], description: Set during the warning period. }
    SlurmJob:
      type: object
      required: [id, gpu_count, node_gpus, ends_at, unlimited]
      properties:
        id: { type: string }
        gpu_count: { type: integer }
        node_gpus: { type: array, items: { type: string }, description: By the node's numbers. }
        ends_at: { type: [number, "null"] }
        unlimited: { type: boolean }
    Kind: { enum: [directory, file, symlink, mount, other] }
    Disk:
      type: object
      required:
        [path, kind, bytes, apparent_bytes, hidden_bytes, files, complete, scanned_at, approximate,
         walker, children, child_count, problems, problem_count, mounts, limit, root, scan,
         outline, counting]
      properties:
        path: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        bytes: { type: [integer, "null"], description: As `du -xB1` of the root counts it. }
        apparent_bytes: { type: [integer, "null"], description: The sum of the entries' lengths. }
        hidden_bytes: { type: [integer, "null"], description: Under a name that starts with a dot. }
        files: { type: [integer, "null"], description: "All but folders, each inode once." }
        complete: { type: boolean, description: "False while `counting`, or if the first scan was stopped." }
        scanned_at: { type: number }
        approximate: { type: boolean, description: True after a quick refresh. }
        walker: { enum: [native, python, null], description: Which one made the scan. }
        children: { type: array, items: { $ref: "#/components/schemas/DiskEntry" } }
        child_count: { type: integer }
        problems: { $ref: "#/components/schemas/Problems", description: The first 100. }
        problem_count: { type: integer, description: At most 10000. }
        mounts: { type: array, items: { type: string }, description: Where the scan stopped. }
        limit: { $ref: "#/components/schemas/DiskLimit" }
        root: { type: string, description: REST only. }
        counting:
          type: boolean
          description: REST only. True while a scan runs, or the figures are updated after a deletion.
        outline:
          type: boolean
          description: >-
            REST only. If true, `children` and `child_count` cover only the subfolders and large
            files that the scan counted. Ask again without `outline` for the rest.
        scan:
          description: REST only. The root's latest scan; null if the figures are from a kept one.
          oneOf: [{ $ref: "#/components/schemas/Job" }, { type: "null" }]
    DiskLists:
      type: object
      required: [path, largest_files, most_files, grown, grown_since]
      properties:
        path: { type: string }
        largest_files:
          type: array
          items:
            type: object
            required: [path, bytes, modified_at]
            properties:
              path: { type: string }
              bytes: { type: integer }
              modified_at: { type: number }
        most_files:
          type: array
          items:
            type: object
            required: [path, files, bytes]
            properties:
              path: { type: string }
              files: { type: integer }
              bytes: { type: integer }
        grown:
          type: array
          items:
            type: object
            required: [path, bytes, grown_bytes]
            properties:
              path: { type: string }
              bytes: { type: integer }
              grown_bytes: { type: integer }
        grown_since: { type: [number, "null"], description: The time of the scan compared against. }
    MapNode:
      type: object
      required: [name, kind, bytes, files, environment, children]
      properties:
        name: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        bytes: { type: [integer, "null"], description: Null if the scan does not know the folder. }
        files: { type: [integer, "null"] }
        environment: { type: boolean, description: It holds `pyvenv.cfg` or `conda-meta`. }
        children: { type: array, items: { $ref: "#/components/schemas/MapNode" } }
    DiskEntry:
      type: object
      required: [name, kind, hidden, bytes, files, note, child_count, children]
      properties:
        name: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        hidden: { type: boolean }
        bytes: { type: [integer, "null"] }
        files: { type: [integer, "null"] }
        note: { type: [string, "null"] }
        child_count: { type: [integer, "null"], description: With `gpuws disk --depth`. }
        children: { type: [array, "null"], items: { $ref: "#/components/schemas/DiskEntry" } }
    DiskLimit:
      type: object
      required:
        [source, used_bytes, limit_bytes, free_bytes, used_files, limit_files, reason,
         bytes_percent, files_percent, scope, soft_limit_bytes, soft_limit_files, grace_ends_at,
         grace_expired]
      properties:
        source: { enum: [setting, quota, lustre, gpfs, beegfs, ceph, volume, unknown] }
        used_bytes: { type: [integer, "null"] }
        limit_bytes: { type: [integer, "null"] }
        free_bytes: { type: [integer, "null"] }
        used_files: { type: [integer, "null"] }
        limit_files: { type: [integer, "null"] }
        reason: { type: [string, "null"], description: Why figures are unknown or too low. }
        bytes_percent: { type: [integer, "null"], description: "Of the soft limit, if any." }
        files_percent: { type: [integer, "null"] }
        scope: { enum: [user, group, project, folder, null], description: Whose quota it is. }
        soft_limit_bytes: { type: [integer, "null"] }
        soft_limit_files: { type: [integer, "null"] }
        grace_ends_at: { type: [number, "null"] }
        grace_expired: { type: boolean }
    Risk: { enum: [safe, redownload, irreversible, keep] }
    Caches:
      type: object
      required: [items, complete, counted_at, held]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/CacheItem" } }
        complete: { type: boolean, description: False while sizes are still being counted. }
        counted_at: { type: number }
        held: { type: array, items: { $ref: "#/components/schemas/HeldFile" } }
    HeldFile:
      description: A deleted file that a process still has open. The 50 largest are listed.
      type: object
      required: [path, bytes, pid, holder]
      properties:
        path: { type: string }
        bytes: { type: integer }
        pid: { type: integer }
        holder: { type: string, description: "The notebook, or the process's name and pid." }
    CacheItem:
      type: object
      required:
        [id, tool, title, path, risk, group, note, bytes, files, freeable_bytes, blocked, kept,
         kept_count, uncounted, last_used_at, parts]
      properties:
        id: { type: string }
        tool: { type: string }
        title: { type: string }
        path: { type: string }
        risk: { $ref: "#/components/schemas/Risk" }
        group: { enum: [trash, cache, model, package, environment, other] }
        note: { type: string, description: "What it is, and what deleting it costs." }
        bytes: { type: [integer, "null"] }
        files: { type: [integer, "null"] }
        freeable_bytes: { type: integer }
        blocked: { type: [string, "null"], description: Why it cannot be cleaned now. }
        kept: { $ref: "#/components/schemas/Problems", description: The first 20 that would stay. }
        kept_count: { type: integer }
        uncounted: { type: [string, "null"], description: Why it holds more than `bytes`. }
        last_used_at: { type: [number, "null"], description: When a file was last read or written. }
        parts: { type: array, items: { $ref: "#/components/schemas/Part" } }
    Part:
      description: One of the largest packages of a user site.
      type: object
      required: [name, bytes, command]
      properties:
        name: { type: string }
        bytes: { type: integer }
        command: { type: [string, "null"], description: How to uninstall it. }
    Trash:
      type: object
      required:
        [bytes, freeable_bytes, item_count, items, ids, oldest_at, newest_at, largest, problems,
         complete]
      properties:
        bytes: { type: [integer, "null"] }
        freeable_bytes: { type: integer }
        item_count: { type: integer }
        items: { type: array, items: { $ref: "#/components/schemas/TrashItem" } }
        ids:
          type: array
          items: { type: string }
          description: Cleaning these deletes the items of all pages, and none trashed since.
        oldest_at: { type: [number, "null"] }
        newest_at: { type: [number, "null"] }
        largest: { oneOf: [$ref: "#/components/schemas/TrashItem", type: "null"] }
        problems: { $ref: "#/components/schemas/Problems" }
        complete: { type: boolean }
    TrashItem:
      type: object
      required: [id, name, original_path, deleted_at, bytes, files, blocked]
      properties:
        id: { type: string }
        name: { type: string }
        original_path: { type: [string, "null"] }
        deleted_at: { type: [number, "null"] }
        bytes: { type: [integer, "null"] }
        files: { type: [integer, "null"] }
        blocked: { type: [string, "null"] }
    Job:
      type: object
      required: [id, state, progress, result, message]
      properties:
        id: { type: string }
        state: { enum: [running, done, failed, cancelled] }
        progress:
          oneOf:
            - $ref: "#/components/schemas/ScanProgress"
            - $ref: "#/components/schemas/CleanProgress"
            - type: [string, "null"]
        result:
          description: A cancelled cleanup has one too.
          anyOf:
            - $ref: "#/components/schemas/ScanProgress"
            - $ref: "#/components/schemas/Clean"
            - $ref: "#/components/schemas/Restore"
            - $ref: "#/components/schemas/Diagnosis"
            - type: "null"
        message: { type: [string, "null"], description: Why it failed. }
    ScanProgress:
      type: object
      required: [bytes, files]
      properties:
        bytes: { type: integer }
        files: { type: integer }
    CleanProgress:
      type: object
      required: [title, freed_bytes]
      properties:
        title: { type: string }
        freed_bytes: { type: integer }
    Clean:
      type: object
      required: [dry_run, freed_bytes, items, changed_folders]
      properties:
        dry_run: { type: boolean }
        freed_bytes: { type: integer, description: "What was removed; in a dry run, at most." }
        items: { type: array, items: { $ref: "#/components/schemas/CleanedItem" } }
        changed_folders: { $ref: "#/components/schemas/Folders" }
    Restore:
      type: object
      required: [items, changed_folders]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/RestoredItem" } }
        changed_folders: { $ref: "#/components/schemas/Folders" }
    RestoredItem:
      type: object
      required: [id, status, path, reason]
      properties:
        id: { type: string }
        status: { enum: [restored, skipped, failed] }
        path: { type: [string, "null"] }
        reason: { type: [string, "null"] }
    History:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/HistoryItem" } }
    HistoryItem:
      type: object
      required: [at, action, title, path, status, freed_bytes, names]
      properties:
        at: { type: number }
        action: { type: string, description: "`delete`, `housekeeping` or `restore`." }
        title: { type: string }
        path: { type: string }
        status: { type: string }
        freed_bytes: { type: integer }
        names: { type: array, items: { type: string }, description: The Trash's first 20 origins. }
    CleanedItem:
      type: object
      required: [id, status, freed_bytes, reason, title, path, risk, files, failures]
      properties:
        id: { type: string }
        status: { enum: [planned, cleaned, partial, skipped, failed] }
        freed_bytes: { type: integer }
        reason: { type: [string, "null"] }
        title: { type: [string, "null"] }
        path: { type: [string, "null"] }
        risk: { oneOf: [$ref: "#/components/schemas/Risk", type: "null"] }
        files: { type: [integer, "null"], description: In a dry run. }
        failures: { $ref: "#/components/schemas/Problems", description: The first 100. }
    GpuStatus:
      type: object
      required: [state, reason, driver_version, cuda_version, gpus, sampled_at, notes]
      properties:
        state: { enum: [ok, no-driver, no-device, driver-mismatch, unresponsive, error] }
        reason: { type: [string, "null"] }
        driver_version: { type: [string, "null"] }
        cuda_version: { type: [string, "null"], description: The newest that the driver supports. }
        gpus: { type: array, items: { $ref: "#/components/schemas/Gpu" } }
        sampled_at: { type: number }
        notes: { type: array, items: { type: string }, description: About numbering and owners. }
    Gpu:
      type: object
      required:
        [index, uuid, name, visible, compute_capability, memory_used_bytes, memory_total_bytes,
         utilization_percent, temperature_celsius, power_watts, problem, processes, vendor,
         cuda_index, unified_memory, warnings, slices]
      properties:
        index: { type: integer }
        uuid: { type: [string, "null"] }
        name: { type: [string, "null"] }
        visible: { type: [boolean, "null"], description: Under `CUDA_VISIBLE_DEVICES`. }
        compute_capability: { type: [string, "null"] }
        memory_used_bytes: { type: [integer, "null"] }
        memory_total_bytes: { type: [integer, "null"] }
        utilization_percent: { type: [number, "null"] }
        temperature_celsius: { type: [number, "null"] }
        power_watts: { type: [number, "null"] }
        problem: { type: [string, "null"] }
        processes: { type: array, items: { $ref: "#/components/schemas/GpuProcess" } }
        vendor: { enum: [nvidia, amd] }
        cuda_index: { type: [integer, "null"], description: "The N of `cuda:N`, where certain." }
        unified_memory: { type: boolean }
        warnings: { type: array, items: { type: string }, description: Throttling and ECC errors. }
        slices: { type: array, items: { $ref: "#/components/schemas/GpuSlice" } }
    GpuSlice:
      type: object
      required:
        [index, uuid, name, visible, memory_used_bytes, memory_total_bytes, gpu_instance,
         compute_instance]
      properties:
        index: { type: integer }
        uuid: { type: [string, "null"] }
        name: { type: [string, "null"] }
        visible: { type: [boolean, "null"] }
        memory_used_bytes: { type: [integer, "null"] }
        memory_total_bytes: { type: [integer, "null"] }
        gpu_instance: { type: [integer, "null"] }
        compute_instance: { type: [integer, "null"] }
    GpuProcess:
      type: object
      required:
        [pid, name, memory_bytes, kernel_id, notebook, owner, terminal, idle_seconds, command,
         started_at, orphaned, only_open, slice_index]
      properties:
        pid: { type: integer, description: "If unattributed, the driver's number for it." }
        name: { type: [string, "null"] }
        memory_bytes: { type: [integer, "null"] }
        kernel_id: { type: [string, "null"] }
        notebook:
          type: [string, "null"]
          description: A notebook's path or a console's name; for an orphan, the one that left it.
        owner: { enum: [notebook, console, kernel, terminal, server, user, other-user, unattributed] }
        terminal: { type: [string, "null"] }
        idle_seconds: { type: [number, "null"], description: Of its kernel; 0 while that is busy. }
        command: { type: [string, "null"], description: The first 300 characters. }
        started_at: { type: [number, "null"] }
        orphaned: { type: boolean, description: Whether it can be ended. }
        only_open: { type: boolean, description: It has the device open; its memory is unknown. }
        slice_index: { type: [integer, "null"] }
    GpuHistory:
      type: object
      required: [gpus]
      properties:
        gpus:
          type: array
          items:
            type: object
            required: [index, uuid, at, utilization_percent, memory_used_bytes]
            properties:
              index: { type: integer }
              uuid: { type: [string, "null"] }
              at: { type: array, items: { type: number } }
              utilization_percent: { type: array, items: { type: [number, "null"] } }
              memory_used_bytes: { type: array, items: { type: [integer, "null"] } }
    Release:
      type: object
      required: [action, done, kernel_id, pid]
      properties:
        action: { enum: [stop, restart, end] }
        done: { type: boolean }
        kernel_id: { type: [string, "null"] }
        pid: { type: [integer, "null"] }
    Versions:
      type: object
      required: [python, executable, components, problems, libraries, modules, pid, whose]
      properties:
        python: { type: string }
        executable: { type: string }
        components: { type: array, items: { $ref: "#/components/schemas/Component" } }
        problems: { type: array, items: { type: string } }
        libraries:
          type: array
          description: NVIDIA's libraries that the process has loaded.
          items:
            type: object
            required: [name, version, path]
            properties:
              name: { type: string }
              version: { type: [string, "null"] }
              path: { type: string }
        modules: { type: array, items: { type: string } }
        pid: { type: [integer, "null"] }
        whose: { type: string }
    Diagnosis:
      type: object
      required: [findings, problems]
      properties:
        findings: { type: array, items: { $ref: "#/components/schemas/Finding" } }
        problems: { type: array, items: { type: string }, description: What could not be looked at. }
    Finding:
      type: object
      required: [code, severity, title, evidence, fix, command]
      properties:
        code: { type: string }
        severity: { enum: [error, warning, info] }
        title: { type: string }
        evidence: { type: string }
        fix: { type: string }
        command: { type: [string, "null"], description: Carries out the fix in a shell. }
    Component:
      type: object
      required: [name, version, path, source, detail, loaded]
      properties:
        name: { type: string }
        version: { type: [string, "null"] }
        path: { type: [string, "null"] }
        source: { type: [string, "null"], description: Null if it was not found. }
        detail: { type: [string, "null"], description: What it was built for. }
        loaded: { type: [boolean, "null"] }
