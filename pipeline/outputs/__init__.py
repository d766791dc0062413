"""What is published for every result: the report, the players' file, the subtitles and the appearances."""
