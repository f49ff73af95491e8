"""`python -m tb_plugin_msinsight` is `msinsight`."""

from tb_plugin_msinsight.cli.main import main

raise SystemExit(main())
