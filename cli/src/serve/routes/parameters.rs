//! A request's query, of which each route names all that it takes.

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;

use crate::serve::problem::Problem;

pub type RawParameters = Result<Query<Vec<(String, String)>>, QueryRejection>;

/// The value of each of `names`. An empty one counts as none, since that is how a form sends a field that is left blank.
pub fn take<const N: usize>(query: RawParameters, names: [&str; N]) -> Result<[Option<String>; N], Problem> {
    let mut values = [const { None }; N];
    for (name, value) in query?.0 {
        let Some(place) = names.iter().position(|known| *known == name) else {
            let known = if N == 0 { "none".to_owned() } else { names.join(", ") };
            return Err(Problem::bad_request(format!("there is no parameter {name:?}; this route takes {known}")));
        };
        if values[place].replace(value).is_some() {
            return Err(Problem::bad_request(format!("the parameter {name:?} is given twice")));
        }
    }
    Ok(values.map(|value| value.filter(|value: &String| !value.is_empty())))
}

pub fn parse<T>(value: Option<String>, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, Problem> {
    value.as_deref().map(parse).transpose().map_err(Problem::bad_request)
}
