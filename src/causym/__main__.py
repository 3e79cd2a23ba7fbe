from causym.cli import main

main()
