"""Reading, analysing and serving logs. It never imports a training framework."""
