"""`python -m fairspace`."""

from .cli import main

raise SystemExit(main())
