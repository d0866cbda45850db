import sys

from jupyter_gpuws.cli import main

sys.exit(main())
