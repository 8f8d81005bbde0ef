"""Who a customer is, and whether they accept marketing."""
