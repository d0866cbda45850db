"""The frames of what quota tools print."""

GPFS_TABLE = (
    "      Block Limits     |   File Limits\n"
    "{} quota limit in_doubt grace | files quota limit in_doubt grace Remarks\n{}\n"
)
FIELDS = (
    "mmlsquota:user:HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:blockUsage:"
    "blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:filesLimit:filesInDoubt:"
    "filesGrace:remarks:filesetname:\n"
    "mmlsquota:user:0:1:::gpfs1:USR:1000:alice:1916224:31457280:36700160:0:none:23230:300000:"
    "1000000:0:none::home:\n"
)
BEEGFS = (
    "Quota information for storage pool Default (ID: 1):\n\n"
    "   user/group  ||  size  ||  chunk files\n name | id || used | hard || used | hard\n"
    "-----|----||----|----||----|----\n"
)


def table(rows, first="blocks"):
    return (
        "Disk quotas for user alice (uid 1000): \n"
        f"   Filesystem  {first}   quota   limit   grace   files   quota   limit   grace\n{rows}\n"
    )
