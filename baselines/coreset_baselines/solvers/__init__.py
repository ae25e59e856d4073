"""Where to put k centres among points that stand still."""
