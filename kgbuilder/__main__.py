from kgbuilder.cli import main

main()
