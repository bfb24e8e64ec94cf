const routes = document.getElementById("routes");

SwaggerUIBundle({
  domNode: routes,
  url: routes.dataset.schema,
  deepLinking: false, // It would put a link inside each route's button.
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // By default it would send the schema's address to another site.
});
