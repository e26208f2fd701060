from tether_tui.cli.main import main

main()
