from curricle.cli import main

main()
