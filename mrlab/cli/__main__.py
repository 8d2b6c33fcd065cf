from mrlab.cli import main

raise SystemExit(main())
