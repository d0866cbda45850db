$id: urn:jupyter-gpuws:cleanup:v1
version: "1"
title: Cleanup
description: The server has deleted something, or has tried to.
type: object
required: [by, freed_bytes, cleaned, not_cleaned, risks]
properties:
  by: { enum: [user, housekeeping] }
  freed_bytes: { type: integer }
  cleaned: { type: integer, description: The number of items that went whole. }
  not_cleaned: { type: integer, description: The number that stayed in whole or in part. }
  risks: { type: array, items: { type: string } }
