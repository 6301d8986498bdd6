from lcplug_core.cli import main

raise SystemExit(main())
