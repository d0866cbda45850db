$id: urn:jupyter-gpuws:idle:v1
version: "1"
title: Idle action
description: The idle action was announced, called off, carried out or tried in vain.
type: object
required: [step, action, idle_seconds]
properties:
  step: { enum: [warned, cancelled, done, failed] }
  action: { enum: [stop-kernels, stop-server, command] }
  idle_seconds: { type: number, description: How long the GPUs have done nothing. }
