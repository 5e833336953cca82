"""What every game shares: the compiler, the engine, records and views."""
