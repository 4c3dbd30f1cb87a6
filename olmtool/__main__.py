from olmtool.cli.main import main

main()
