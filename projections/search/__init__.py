"""Search over observations, held in the process. Nothing here touches the database."""
