"""The service: joins the recommender and storage to Telegram, feeds and the command line."""
