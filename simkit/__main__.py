from simkit.cli.main import main

raise SystemExit(main())
