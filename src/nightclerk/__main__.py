from nightclerk.cli import main

main()
